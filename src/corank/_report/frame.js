// The notebook's end of the widget: it puts the page in a frame, and passes the selection in both directions.

function render({ model, el }) {
  const frame = document.createElement("iframe");
  for (const [name, value] of Object.entries(model.get("_frame"))) frame.setAttribute(name, value);
  let port = null;
  let agreed = null;

  function tellThePage() {
    if (model.get("selection") === agreed) return;
    agreed = model.get("selection");
    port?.postMessage(agreed);
  }

  // A notebook that moves a cell loads its frame anew.
  frame.addEventListener("load", () => {
    const channel = new MessageChannel();
    port = channel.port1;
    port.onmessage = ({ data }) => {
      agreed = data;
      model.set("selection", data);
      model.save_changes();
    };
    frame.contentWindow.postMessage("corank", "*", [channel.port2]);
    agreed = null;
    tellThePage();
  });
  frame.srcdoc = model.get("_html");
  model.on("change:selection", tellThePage);
  el.append(frame);
  return () => model.off("change:selection", tellThePage);
}

export default { render };
