// Zooming that leaves scrolling to the page: the wheel needs Ctrl, and touch needs two fingers.

const STEP = 2;
const PAN = 40;
const SLIP = 4; // pixels that a click may move

// `tools` holds the buttons. `closest` gives the largest zoom, `isBusy` says that a drag means something else, and
// `aim` gives the place to zoom in on, and by how much at most. `keys` replace the usual ones.
export function makeZoomable(node, tools, { onZoom, closest, isBusy = () => false, aim = () => null, keys: ownKeys }) {
  const target = d3.select(node);
  const behavior = d3
    .zoom()
    .clickDistance(SLIP)
    .wheelDelta(
      (event) => -Math.sign(event.deltaY) * Math.min(0.5, Math.abs(event.deltaY) * (event.deltaMode ? 0.2 : 0.02)),
    )
    .filter((event) => {
      behavior.scaleExtent([1, closest()]);
      if (event.type === "wheel") return event.ctrlKey || event.metaKey;
      if (isBusy(event)) return false;
      return event.type === "touchstart" ? event.touches.length > 1 : !event.button;
    })
    .on("zoom", onZoom);
  const keepWithin = behavior.constrain();
  behavior.constrain((transform, extent) => keepWithin(transform, extent, extent));

  const by = (factor) => target.call(behavior.scaleExtent([1, closest()]).scaleBy, factor);
  const centerOn = (place) => target.call(behavior.translateTo, ...d3.zoomTransform(node).invert(place));
  function zoomIn() {
    const { place, most = STEP } = aim() ?? {};
    const unzoomed = place && d3.zoomTransform(node).invert(place);
    by(Math.min(STEP, most));
    if (place) target.call(behavior.translateTo, ...unzoomed);
  }
  const pan = (x, y) => {
    const { k } = d3.zoomTransform(node);
    target.call(behavior.translateBy, (PAN * x) / k, (PAN * y) / k);
  };
  const showAll = () => target.call(behavior.transform, d3.zoomIdentity);
  const actions = { in: zoomIn, out: () => by(1 / STEP), all: showAll };
  const keys = {
    "+": actions.in,
    "=": actions.in,
    "-": actions.out,
    0: showAll,
    ArrowLeft: () => pan(1, 0),
    ArrowRight: () => pan(-1, 0),
    ArrowUp: () => pan(0, 1),
    ArrowDown: () => pan(0, -1),
    ...ownKeys,
  };

  target.call(behavior).on("dblclick.zoom", showAll);
  for (const [name, action] of Object.entries(actions)) {
    tools.querySelector(`[data-tool=${name}]`).addEventListener("click", action);
  }
  node.addEventListener("keydown", (event) => {
    const scrolls = event.key.startsWith("Arrow") && !ownKeys?.[event.key] && d3.zoomTransform(node).k === 1;
    if (!(event.key in keys) || scrolls || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  return { showAll, centerOn };
}
