import { byID, chosenTracks, element, inLanguage, setText } from "./dom.js";
import { link, options } from "./follow.js";
import { Talk } from "./talk.js";
import { language, say, translatePage } from "./words.js";

// Sizes are in rem, so they start from the size that the reader has set in the browser.
const SIZES = [1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4];
const USUAL_SIZE = 1.5;
// A screen reader is given at most this many lines at once, and its region keeps no more.
const MAX_ANNOUNCED = 6;

// STATES gives for each state of the run or the connection its short name, and the sentence that explains it.
const STATES = {
  connecting: ["connecting"],
  starting: ["starting"],
  live: ["live"],
  paused: ["paused", "whyPaused"],
  "no audio": ["broken", "whyNoAudio"],
  reconnecting: ["broken", "whyReconnecting"],
  failed: ["broken", "whyFailed"],
  ended: ["ended", "whyEnded"],
  interrupted: ["ended", "whyEnded"],
  gone: ["offline", "whyGone"],
  refused: ["offline", "whyRefused"],
  full: ["offline", "whyFull"],
};
const OVER = ["ended", "interrupted", "failed"];

// A browser that blocks storage throws, and the choices then last for the visit.
const choices = { size: USUAL_SIZE, theme: "auto", track: "original" };
try {
  Object.assign(choices, JSON.parse(localStorage.getItem("captions")));
} catch {}
if (options.has("track")) choices.track = options.get("track");

let state;
let connected = false;
// unsaid holds the finals for a screen reader. It is undefined until the history has come.
let unsaid;

const talk = new Talk({
  say,
  tracks: (translations) => chosenTracks(choices.track, translations),
  changed(message, fresh) {
    connected = true;
    setState(message?.state ?? "starting");
    offerTracks();
    unsaid?.push(...fresh.filter((line) => talk.shows(line)));
    if (message?.more) return;
    announce(unsaid ?? []);
    unsaid = [];
  },
  lost(why) {
    connected = false;
    if (why !== "gone" || !OVER.includes(state)) setState(why);
    byID("srt").hidden = byID("vtt").hidden = true;
  },
});

function setState(next) {
  state = next;
  const [name, why] = STATES[state] ?? STATES.reconnecting;
  document.documentElement.dataset.state = name;
  setText(byID("state"), say(name));
  setText(byID("notice"), why ? say(why) : "");
  byID("talk").dataset.empty = state === "live" ? say("empty") : "";
}

let lastAnnounced;

function announce(lines) {
  const region = byID("spoken");
  if (lines.length > MAX_ANNOUNCED) region.append(element("p", "", say("missed")));
  else
    for (const line of lines) {
      const { speaker } = line;
      const name = speaker && speaker !== lastAnnounced ? `${talk.name(speaker)}: ` : "";
      lastAnnounced = speaker || lastAnnounced;
      region.append(inLanguage(element("p", "", name + line.text), line));
    }
  while (region.children.length > MAX_ANNOUNCED) region.firstChild.remove();
}

// nameOf calls a language what its own speakers do.
function nameOf(track) {
  try {
    return new Intl.DisplayNames([track, language], { type: "language" }).of(track);
  } catch {
    return track; // it is no language code
  }
}

const choiceOf = (tracks) => tracks.map((track) => track || "original").join(",");
// The translation comes first, since a phone cuts a long label short.
const labelOf = (tracks) =>
  tracks
    .map((track) => (track ? nameOf(track) : say("original")))
    .reverse()
    .join(" + ");

function offerTracks() {
  const select = byID("track");
  const offers = [[""], ...talk.translations.flatMap((track) => [[track], ["", track]])];
  if (!offers.some((tracks) => choiceOf(tracks) === choiceOf(talk.tracks))) offers.push(talk.tracks);
  const offered = offers.map(choiceOf).join(" ");
  if (select.dataset.offered === offered) return; // the reader may have the list open
  select.dataset.offered = offered;
  select.replaceChildren(...offers.map((tracks) => new Option(labelOf(tracks), choiceOf(tracks))));
  select.value = choiceOf(talk.tracks);
  select.hidden = offers.length === 1;
}

// The page saves its own text where the program has gone, or has less than the page shows.
function offerDownloads() {
  URL.revokeObjectURL(byID("txt").href);
  const track = talk.tracks.find(Boolean);
  for (const kind of ["txt", "srt", "vtt"]) byID(kind).href = link(`talk.${kind}`, track ? { track } : {});
  byID("srt").hidden = byID("vtt").hidden = !connected;
  if (!connected || talk.runs.length > 1 || talk.tracks.length > 1) {
    byID("txt").href = URL.createObjectURL(new Blob([talk.text()], { type: "text/plain;charset=utf-8" }));
  }
}

function applyChoices() {
  talk.keepPlace(() => document.documentElement.style.setProperty("--size", `${choices.size}rem`));
  byID("size").value = `${Math.round((100 * choices.size) / USUAL_SIZE)}%`;
  document.documentElement.dataset.theme = choices.theme;
  byID("themes").form.elements.theme.value = choices.theme;
}

function choose(changes) {
  Object.assign(choices, changes);
  applyChoices();
  try {
    localStorage.setItem("captions", JSON.stringify(choices));
  } catch {}
}

byID("smaller").onclick = () => choose({ size: SIZES.filter((size) => size < choices.size).at(-1) ?? SIZES[0] });
byID("larger").onclick = () => choose({ size: SIZES.find((size) => size > choices.size) ?? SIZES.at(-1) });
byID("themes").onchange = ({ target }) => choose({ theme: target.value });
byID("track").onchange = ({ target }) => {
  choose({ track: target.value });
  history.replaceState(null, "", link("", { track: target.value })); // or a reload would go back to the link's
  talk.redraw();
};
byID("txt").onclick = offerDownloads;
byID("open-settings").onclick = () => {
  offerDownloads();
  byID("settings").showModal();
};
byID("settings").onclick = ({ target, clientY }) => {
  if (target === byID("settings") && clientY < target.getBoundingClientRect().top) target.close();
};

// Browsers allow this only over HTTPS, and end it whenever the page is hidden.
const keepAwake = () => document.hidden || navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", keepAwake);

keepAwake();
translatePage();
applyChoices();
setState("connecting");
