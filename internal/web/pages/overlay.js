import { element, follow, lineElement } from "./follow.js";

const MAX_LINES = 10;
// Text outlives its server by this long, so the last words can be read but do not stay for ever.
const LINGER_MS = 4000;

const options = new URLSearchParams(location.search.toLowerCase());
const box = document.getElementById("lines");
const spoken = document.getElementById("spoken");
const status = document.getElementById("status");
const positive = (name) => Math.max(0, parseInt(options.get(name), 10) || 0);

document.documentElement.classList.toggle("contrast", options.get("theme") === "contrast");
document.documentElement.classList.toggle("top", options.get("position") === "top");
if (positive("size")) box.style.setProperty("--size", `${positive("size")}px`);

// A line of unusually wide letters is narrowed, not cut off.
function fit() {
  for (const span of box.querySelectorAll("span")) {
    span.style.transform = span.offsetWidth > box.clientWidth ? `scaleX(${box.clientWidth / span.offsetWidth})` : "";
  }
}

function announce(finals) {
  const known = new Map([...spoken.children].map((node) => [node.dataset.id, node]));
  for (const { id, text } of finals) {
    if (!known.delete(id)) spoken.appendChild(element("p", "", text)).dataset.id = id;
  }
  for (const node of known.values()) node.remove();
}

let clearing;

// Without this, a reader who cannot hear could not tell a fault from a pause.
function setStatus(state) {
  const fine = ["live", "ended", "interrupted"].includes(state);
  const text = fine || options.get("status") !== "on" ? "" : "Captions are unavailable";
  if (status.textContent !== text) status.textContent = text;
  document.documentElement.dataset.state = state;
}

function show(caption) {
  clearTimeout(clearing);
  clearing = undefined;
  announce(caption?.finals ?? []);
  if (!caption) return box.replaceChildren();
  setStatus(caption.state);
  const height = Math.min(positive("lines") || caption.height, MAX_LINES);
  box.parentElement.lang = caption.language;
  box.style.setProperty("--columns", caption.columns);
  box.style.setProperty("--height", height);
  box.replaceChildren(...(caption.lines ?? []).slice(-height).map(lineElement));
  fit();
}

addEventListener("resize", fit);
follow("overlay", show, () => {
  if (document.documentElement.dataset.state === "live") setStatus("gone");
  clearing ??= setTimeout(show, LINGER_MS, null);
});
