const RETRY_MS = 1000;
// The server speaks every 2 s, so this much quiet is a dead connection.
const QUIET_MS = 7000;
// The codes with which the server closes a WebSocket that it will not serve.
const REFUSALS = { 4403: "refused", 4503: "full" };

export const options = new URLSearchParams(location.search);

// link returns the address of a path of this server, with the token or code that opened this page.
export function link(path, query = {}) {
  const url = new URL(path, location.href);
  for (const name of ["token", "code"]) if (options.has(name)) url.searchParams.set(name, options.get(name));
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url.href;
}

// follow calls show with each message of a topic, and lost with "gone", "refused" or "full" whenever the
// connection fails. It never gives up. query says, for each new connection, where to start.
export function follow(topic, show, lost, query = () => ({})) {
  let source, timer, heard;

  function after(ms, action) {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  }
  function hangUp() {
    if (!source) return;
    source.onmessage = source.onerror = source.onclose = null;
    source.close();
  }
  function fail(why = "gone") {
    hangUp();
    lost(why);
    after(RETRY_MS * (1 + Math.random()), connect); // a whole hall must not come back at one instant
  }
  function listen(Transport, url) {
    hangUp();
    source = new Transport(url);
    source.onmessage = (message) => {
      heard = Date.now();
      after(QUIET_MS, fail);
      show(JSON.parse(message.data));
    };
    after(QUIET_MS, fail);
    return source;
  }
  // A browser gives a host six HTTP connections for all its tabs, and WebSockets do not count.
  // Server-sent events are for a reverse proxy that lets none through.
  function connect() {
    const url = link(`events/${topic}`, query());
    let opened = false;
    const socket = listen(WebSocket, url.replace(/^http/, "ws"));
    socket.onopen = () => (opened = true);
    socket.onclose = ({ code }) => {
      if (opened) fail(REFUSALS[code]);
      else listen(EventSource, url).onerror = () => fail();
    };
  }

  // Timers stand still while a phone sleeps, and its connection dies without a word.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && Date.now() - heard > QUIET_MS) connect();
  });
  connect();
}
