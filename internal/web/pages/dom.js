export const byID = (id) => document.getElementById(id);

// element builds a node. Strings among the children become text, never markup.
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// setText leaves alone a node that has the text, or a screen reader would say it again.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// inLanguage gives a node the language and direction of a line, and returns it.
export function inLanguage(node, line) {
  node.lang = line.language ?? "";
  node.dir = line.rtl ? "rtl" : "ltr";
  return node;
}

export function lineElement(line) {
  return inLanguage(element("div", line.final ? "line" : "line partial", element("span", "", line.text)), line);
}

// chosenTracks reads ?track=, and returns tracks from the top down. The spoken words are the track "".
export function chosenTracks(choice, translations) {
  const tracks = (choice ?? "")
    .toLowerCase()
    .split(",")
    .map((name) => name.trim())
    .flatMap((name) => {
      if (name === "both") return ["", ...translations.slice(0, 1)];
      if (name === "original") return [""];
      return translations.filter((track) => track.toLowerCase() === name);
    });
  return tracks.length ? [...new Set(tracks)] : [""];
}
