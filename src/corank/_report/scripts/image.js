// Saving a plot as a PNG that can stand alone: with a title, its key, and how it was scored.

import { byId, download, element, fileName } from "./dom.js";
import { drawSign } from "./gaps.js";
import { FONT, INK, MUTED, pathOf } from "./marks.js";

export const SHARPNESS = 2;
const [MARGIN, LINE, GAP] = [16, 20, 16];
const [RAMP, SYMBOL, DASH] = [110, 16, 34]; // widths

// Sets things one after another, and starts a new line where one would not fit.
class Flow {
  x = MARGIN;
  y = MARGIN;

  constructor(context, width) {
    Object.assign(this, { context, right: MARGIN + width });
    context.textBaseline = "middle";
  }

  endLine() {
    if (this.x > MARGIN) Object.assign(this, { x: MARGIN, y: this.y + LINE });
  }

  keepTogether(width) {
    if (this.x + width > this.right) this.endLine();
  }

  // The left end of so much room, at the middle of its line.
  take(width) {
    this.keepTogether(width);
    this.x += width;
    return [this.x - width, this.y + LINE / 2];
  }

  widthOf(text) {
    return this.context.measureText(text).width;
  }

  write(text, color = INK) {
    this.context.fillStyle = color;
    for (const word of text.split(/(?<=\s)/)) {
      this.context.fillText(word, ...this.take(this.widthOf(word)), this.right - MARGIN);
    }
  }

  paragraph(text, font, color) {
    this.context.font = `${font} ${FONT}`;
    this.write(text, color);
    this.endLine();
  }
}

function drawEntry(flow, { ramp, ends, shape, sign, dash, color, text }) {
  const { context } = flow;
  if (ramp) {
    flow.write(`${ends[0]} `);
    const [x, y] = flow.take(RAMP);
    ramp.forEach((shade, place) => {
      context.fillStyle = shade;
      context.fillRect(x + (RAMP * place) / ramp.length, y - 5, 1, 10);
    });
    return flow.write(` ${ends[1]}`);
  }
  const width = sign ? SYMBOL + 2 : shape ? SYMBOL : dash ? DASH : 0;
  flow.keepTogether(width + flow.widthOf(text));
  context.save();
  context.translate(...flow.take(width));
  Object.assign(context, { fillStyle: color, strokeStyle: color, lineWidth: 2 });
  if (sign) {
    context.translate(7, 0);
    drawSign(context, { color, sign });
  } else if (shape) {
    context.translate(6, 0);
    context.fill(new Path2D(pathOf(shape, 4.5)));
  } else if (dash) {
    context.setLineDash(dash);
    context.stroke(new Path2D(`M0,0H${DASH - 4}`));
  }
  context.restore();
  flow.write(text);
}

function compose(canvas, { source, width, height, title, notes, key }) {
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(SHARPNESS, SHARPNESS);
  const flow = new Flow(context, width);
  flow.paragraph(title, "600 16px");
  for (const note of notes.filter(Boolean)) flow.paragraph(note, "13px", MUTED);
  context.drawImage(source, MARGIN, flow.y + 4, width, height);
  flow.y += height + 8;
  context.font = `13px ${FONT}`;
  for (const entry of key) {
    drawEntry(flow, entry);
    flow.x += GAP;
  }
  flow.endLine();
  flow.paragraph(byId("scope").textContent, "12px", MUTED);
  return flow.y + MARGIN;
}

// `plot` has an image as its `source`, with its `width` and `height`, a `title`, `notes` and a `key`. The
// file is named after the first words of `name`.
export function saveImage(plot, name) {
  const canvas = element("canvas", { width: SHARPNESS * (plot.width + 2 * MARGIN) });
  // The first time only finds the height.
  canvas.height = SHARPNESS * compose(canvas, plot);
  compose(canvas, plot);
  canvas.toBlob((blob) => download(blob, fileName(name, "png")));
}
