import { byID, element, inLanguage } from "./dom.js";
import { follow } from "./follow.js";
import { followEnd } from "./scroll.js";

const VOICE_COLOURS = 4;
// Chinese and Japanese run on without a space.
const UNSPACED_END = /[\u3000-\u9fff\uff00-\uffef]$/;

export const voiceClass = (index) => `voice-${index % VOICE_COLOURS}`;

// A Talk is the transcript in #talk: a row for each utterance, of this run and of those before a restart.
//
// Its view has say(name), which gives a word of the page; tracks(translations), which picks those to show; and
// changed(message, fresh), which is told of each message and of the finals that it added. It may have
// decorate(row, final), and lost(why).
export class Talk {
  // run is the latest of runs. Each has its rows in order of utterance.
  runs = [];
  run;
  translations = [];
  #after = 0;
  #open = [];

  constructor(view) {
    this.view = view;
    this.box = byID("talk");
    this.keepPlace = followEnd(this.box, byID("latest"));
    follow(
      "read",
      (message) => this.#take(message),
      (why) => view.lost?.(why),
      () => ({ run: this.run?.id ?? "", after: this.#after }),
    );
  }

  get tracks() {
    return this.view.tracks(this.translations);
  }

  // shows reports whether a line is on the page. Beside the original, one that only repeats it is not.
  shows(line, tracks = this.tracks) {
    return tracks.includes(line.track) && !(line.verbatim && tracks.includes(""));
  }

  // name returns what to call a voice, in the page's language unless it was given a name.
  name(label, run = this.run) {
    const { name } = run.speakers.find((speaker) => speaker.label === label);
    return name === `Speaker ${label}` ? `${this.view.say("speaker")} ${label}` : name;
  }

  redraw() {
    this.keepPlace(() => this.runs.forEach((run) => this.#draw(run, 0)));
  }

  // text returns all that is shown.
  text() {
    const paragraphs = [...this.box.querySelectorAll("p")];
    return paragraphs
      .map((p) => (p.matches(".speaker") ? `\n${p.textContent}:\n` : `${p.firstChild.textContent}\n`))
      .join("")
      .trimStart();
  }

  #take(message) {
    const fresh = [];
    if (message) this.keepPlace(() => this.#apply(message, fresh));
    this.view.changed(message, fresh);
  }

  #apply(message, fresh) {
    if (message.run !== this.run?.id) this.#begin(message.run);
    const { speakers = [], tracks = [], open = [] } = message;
    const renamed = JSON.stringify([speakers, tracks]) !== JSON.stringify([this.run.speakers, this.translations]);
    this.run.speakers = speakers;
    this.translations = tracks;
    this.#after = message.after;

    let from = renamed ? 0 : Infinity;
    const rowOf = (line) => {
      const index = this.#place(line.utterance);
      from = Math.min(from, index);
      return this.run.rows[index];
    };
    for (const line of this.#open) rowOf(line).partials.delete(line.track);
    // While history is coming, the live words would stand in the wrong place.
    this.#open = message.more ? [] : open;
    for (const line of this.#open) rowOf(line).partials.set(line.track, line);
    for (const line of message.lines) {
      const { finals } = rowOf(line);
      if (!finals.has(line.track) && line.text) fresh.push(line);
      finals.set(line.track, line);
    }
    this.#draw(this.run, from);
  }

  #begin(id) {
    if (this.run?.rows.length) this.box.append(element("p", "restart", this.view.say("restarted")));
    this.run = { id, rows: [], speakers: [] };
    this.runs.push(this.run);
    this.#open = [];
  }

  // place returns the index of an utterance's row, which it adds if need be. Most are at the end.
  #place(utterance) {
    const { rows } = this.run;
    let index = rows.length;
    while (index > 0 && rows[index - 1].utterance >= utterance) index--;
    if (rows[index]?.utterance !== utterance) {
      const node = this.box.insertBefore(element("div", "utterance"), rows[index]?.node ?? null);
      rows.splice(index, 0, { utterance, node, finals: new Map(), partials: new Map() });
    }
    return index;
  }

  // draw brings the rows from an index on up to date. Each keeps how it leaves things for the next.
  #draw(run, from) {
    const { tracks } = this;
    let { speaker, continues, awaiting } = run.rows[from - 1]?.leaves ?? {};
    for (const row of run.rows.slice(from)) {
      const lineOf = (track) => [row.partials.get(track) ?? row.finals.get(track)].find((line) => line?.text);
      const lines = tracks.map(lineOf).filter((line) => line && this.shows(line, tracks));
      const parts = lines.map(({ track, text, language, rtl, edited }) => {
        const kind = `text${row.partials.has(track) ? " partial" : ""}${track === tracks[0] ? "" : " second"}`;
        return { kind, text, language, rtl, edited };
      });
      if (lines[0]?.speaker && lines[0].speaker !== speaker) {
        speaker = lines[0].speaker;
        const kind = `speaker ${voiceClass(run.speakers.findIndex(({ label }) => label === speaker))}`;
        parts.unshift({
          kind,
          text: this.name(speaker, run),
          language: document.documentElement.lang,
          rtl: lines[0].rtl,
        });
      }
      row.node.classList.toggle("runs-on", Boolean(continues));
      if (lines.length) continues = lines.at(-1).continues;
      awaiting = !lines.length && (awaiting || Boolean(lineOf("")));
      row.leaves = { speaker, continues, awaiting };
      this.#fill(row, parts, run === this.run && !row.partials.has("") && lineOf(""));
    }
    // Words have been said whose translation is still to come.
    this.box.classList.toggle("awaiting", Boolean(this.run.rows.at(-1)?.leaves?.awaiting));
  }

  // Rebuilding only what changed keeps a selection, and a screen reader's place.
  #fill(row, parts, final) {
    const drawn = JSON.stringify(parts);
    if (row.drawn === drawn) return;
    row.drawn = drawn;
    row.node.replaceChildren(
      ...parts.map((part) => {
        const node = inLanguage(element("p", part.kind, part.text), part);
        if (part.edited)
          node.appendChild(element("span", "corrected", this.view.say("corrected"))).lang =
            document.documentElement.lang;
        return node;
      }),
    );
    if (parts.length && !UNSPACED_END.test(parts.at(-1).text)) row.node.append(" ");
    if (final) this.view.decorate?.(row, final);
  }
}
