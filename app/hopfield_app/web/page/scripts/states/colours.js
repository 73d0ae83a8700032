// The colours of canvases, as red, green, blue and opacity.
//
// They let the background through, so that they suit both themes and need no redrawing.

export const ON = [91, 103, 241, 255];
export const OFF = [128, 134, 170, 34];
export const UNKNOWN = [255, 181, 71, 105];
export const JUST_ON = [255, 159, 28, 255];
export const JUST_OFF = [255, 159, 28, 150];

/** Blue below zero and red above, for a value from -1 to 1. */
export function diverging(value) {
  const opacity = 255 * Math.abs(value);
  return value < 0 ? [47, 125, 225, opacity] : [229, 72, 77, opacity];
}

/** A canvas with one pixel for each of `count` cells, whose colour is `colourOf(cell)`. */
export function paintCells(canvas, columns, count, colourOf) {
  const image = new ImageData(columns, Math.ceil(count / columns));
  for (let cell = 0; cell < count; cell++) image.data.set(colourOf(cell), 4 * cell);
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
