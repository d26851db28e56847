import { byID, chosenTracks, element, inLanguage, lineElement, setText } from "./dom.js";
import { follow } from "./follow.js";

const MAX_LINES = 10;
// Text outlives its server by this long, so the last words can be read but do not stay for ever.
const LINGER_MS = 4000;

const options = new URLSearchParams(location.search.toLowerCase());
const box = byID("lines");
const spoken = byID("spoken");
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
  for (const final of finals) {
    if (!known.delete(final.id))
      spoken.appendChild(inLanguage(element("p", "", final.text), final)).dataset.id = final.id;
  }
  for (const node of known.values()) node.remove();
}

let clearing;

// Without this, a reader who cannot hear could not tell a fault from a pause.
function setStatus(state) {
  const fine = ["live", "ended", "interrupted"].includes(state);
  const text = state === "paused" ? "Captions are paused" : "Captions are unavailable";
  setText(byID("status"), fine || options.get("status") !== "on" ? "" : text);
  document.documentElement.dataset.state = state;
}

function show(caption) {
  clearTimeout(clearing);
  clearing = undefined;
  const translations = caption?.tracks ?? [];
  const tracks = chosenTracks(
    options.get("track"),
    translations.map((track) => track.name),
  ).map((name) => translations.find((track) => track.name === name) ?? caption);
  announce(tracks.flatMap((track) => track?.finals ?? []));
  if (!caption) return box.replaceChildren();
  setStatus(caption.state);
  const height = Math.min(positive("lines") || caption.height, MAX_LINES);
  box.parentElement.lang = caption.language;
  box.style.setProperty("--columns", caption.columns);
  box.style.setProperty("--height", height);
  box.style.setProperty("--tracks", tracks.length);
  box.replaceChildren(
    ...tracks.map((track) => element("div", "track", ...(track.lines ?? []).slice(-height).map(lineElement))),
  );
  fit();
}

addEventListener("resize", fit);
follow("overlay", show, () => {
  if (["live", "paused"].includes(document.documentElement.dataset.state)) setStatus("gone");
  clearing ??= setTimeout(show, LINGER_MS, null);
});
