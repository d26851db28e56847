import { showControls } from "./controls.js";
import { byID, element, lineElement, setText } from "./dom.js";
import { follow } from "./follow.js";

const SEGMENTS = ["capture", "transport", "recognition"];
const FLOOR_DB = -60;

const sum = (parts) => parts.reduce((a, b) => a + b, 0);
const millis = (ms) => ms.toFixed(Math.abs(ms) < 9.95 ? 1 : 0);
const seconds = (ms) => (ms === null ? "-" : `${(ms / 1000).toFixed(1)} s`);
const two = (n) => String(Math.floor(n)).padStart(2, "0");
const clock = (s) => `${Math.floor(s / 3600)}:${two((s / 60) % 60)}:${two(s % 60)}`;

// Rebuilding only what changed keeps a selection, and keeps a screen reader from repeating itself.
const drawn = new Map();
function draw(id, items, build) {
  const key = JSON.stringify(items);
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  byID(id).replaceChildren(...(items ?? []).map(build));
}

function waitCell(parts, longest) {
  if (!parts) return element("td", "muted", "-");
  const bar = element("div", "bar");
  parts.forEach(
    (ms, i) => (bar.appendChild(element("i", SEGMENTS[i])).style.width = `${(100 * Math.max(0, ms)) / longest}%`),
  );
  return element(
    "td",
    "",
    element("span", "muted", `${parts.map(millis).join(" + ")} = `),
    element("b", "", millis(sum(parts))),
    bar,
  );
}

function waitRow(w, _, all) {
  const longest = Math.max(
    1,
    ...all.flatMap((other) => [other.word, other.first, other.final].map((parts) => sum(parts ?? []))),
  );
  const row = element("tr", "", element("td", "", w.text));
  if (w.reason) row.appendChild(element("td", "bad", `not timed: ${w.reason}`)).colSpan = 3;
  else row.append(waitCell(w.word, longest), waitCell(w.first, longest), waitCell(w.final, longest));
  return row;
}

const alarmName = (d) => (d.segment ? `${d.name} (${d.segment})` : d.name);

function alarm(d) {
  const title = element("b", "bad", alarmName(d));
  return element(
    "div",
    "alarm",
    element("p", "", title, ` ${d.evidence}.`),
    element("p", "muted", `Likely cause: ${d.cause}. Try ${d.try}.`),
  );
}

const RUNNING = ["live", "paused", "reconnecting", "no audio"];
const OVER = ["ended", "interrupted", "failed"];

function setState(state, banner) {
  setText(byID("state"), state);
  byID("state").className = byID("banner").className = state.replaceAll(" ", "-");
  document.body.classList.toggle("stale", !RUNNING.includes(state));
  showControls(RUNNING.includes(state), state === "paused");
  if (state === "paused") banner = ["PAUSED: nothing is heard, recorded or captioned", ...(banner ?? [])];
  document.title = `${banner?.length ? `${state.toUpperCase()} · ` : ""}Captions: operator`;
  draw("banner", banner, (line) => element("p", "", line));
}

function lost(why) {
  if (why === "refused")
    return setState("locked", ["This link is from an earlier run: open the one that captions printed"]);
  if (OVER.includes(byID("state").textContent)) return;
  setState("captions is not running", ["NO CAPTIONS: the program has gone, or cannot be reached"]);
}

function showAudience(s) {
  const readers = Math.max(0, s.readers - 1); // this page is one
  setText(byID("readers"), `${readers} reading`);
  draw("audience", [[s.readers_link, s.phones_hint, s.code]], ([address, hint, code]) => {
    // These links are put on projectors, so they carry no token.
    const shared = (path, query) =>
      `${path}?${new URLSearchParams({ ...query, ...(code && { code }) })}`.replace(/\?$/, "");
    byID("to-read").href = shared("read");
    byID("to-overlay").href = shared("./");
    byID("to-projector").href = shared("./", { theme: "contrast" });
    if (!address) return element("p", "muted", `${hint}.`);
    const image = Object.assign(element("img", ""), {
      src: shared("qr.svg"),
      alt: "QR code of the readers' page; opens at full size",
    });
    const large = Object.assign(element("a", "", image), { href: image.src, target: "_blank" });
    return element("div", "invitation", large, element("p", "", address));
  });
}

function show(s) {
  setState(s?.state ?? "starting", s?.banner);
  byID("catching-up").hidden = !s?.catching_up;
  // An alarm's evidence changes every second, so a screen reader is told only the names.
  setText(byID("alert"), (s?.alarms ?? []).map(alarmName).join(", "));
  if (!s) return;
  byID("run").textContent = `${s.input} → ${s.server}${s.model ? ` (${s.model})` : ""}`;
  byID("level").textContent = s.level > 0 ? `${Math.round(FLOOR_DB * (1 - s.level))} dBFS` : "silent";
  byID("level-gauge").value = s.level;
  byID("lag").textContent = s.lag_ms === null || s.lag_ms >= 10000 ? seconds(s.lag_ms) : `${Math.round(s.lag_ms)} ms`;
  byID("lag-gauge").value = s.max_lag_ms ? s.lag_ms / s.max_lag_ms : 0;
  byID("lost").textContent = seconds(s.lost_ms);
  byID("lost").classList.toggle("bad", s.lost_ms > 0);
  byID("uncaptioned").textContent = seconds(s.uncaptioned_ms);
  byID("uncaptioned").classList.toggle("bad", s.uncaptioned_ms > 0);
  byID("stall").textContent = seconds(s.longest_stall_ms);
  byID("erasure").textContent = s.erasure?.toFixed(2) ?? "-";
  byID("clock").textContent = clock(s.seconds);
  showAudience(s);
  draw("alarms", s.alarms, alarm);
  draw("lines", s.lines, lineElement);
  draw("waits", s.waits?.reverse(), waitRow);
  draw("notices", s.notices?.reverse(), (n) =>
    element("p", "", element("span", "muted", `${clock(n.seconds)} `), n.text),
  );
}

follow("operator", show, lost);
