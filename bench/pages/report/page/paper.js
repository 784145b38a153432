/** Charts and tables cannot reflow as text does, so before printing the page is laid out at the paper's width. */

const PRINT_RESOLUTION = 3; // canvas pixels in a CSS pixel
/** @type {(() => void)[]} */
const fitters = [];

export function isPrinting() {
  return document.documentElement.classList.contains("printing");
}

export function resolution() {
  return isPrinting() ? PRINT_RESOLUTION : devicePixelRatio;
}

/** @param {() => void} fit is called on the way to paper, and on the way back */
export function onMediumChange(fit) {
  fitters.push(fit);
}

for (const name of ["beforeprint", "afterprint"])
  addEventListener(name, () => {
    document.documentElement.classList.toggle("printing", name === "beforeprint");
    for (const fit of fitters) fit();
  });
