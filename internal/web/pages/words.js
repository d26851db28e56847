// The words of the readers' page, in English and in Chinese.
const WORDS = {
  title: ["Live captions", "实时字幕"],
  transcript: ["The talk so far", "到目前为止的内容"],
  announced: ["New captions", "新字幕"],
  settings: ["Settings", "设置"],
  language: ["Language", "语言"],
  original: ["Original", "原文"],
  size: ["Text size", "字号"],
  smaller: ["Smaller", "缩小"],
  larger: ["Larger", "放大"],
  colours: ["Colours", "配色"],
  auto: ["Automatic", "自动"],
  light: ["Light", "浅色"],
  dark: ["Dark", "深色"],
  contrast: ["High contrast", "高对比度"],
  download: ["Download", "下载"],
  text: ["Text", "文本"],
  done: ["Done", "完成"],
  latest: ["↓ Back to the latest", "↓ 回到最新"],
  speaker: ["Speaker", "发言人"],
  corrected: ["corrected", "已更正"],
  empty: ["Captions will appear here when someone speaks.", "有人讲话时，字幕会显示在这里。"],
  missed: ["Several lines came at once. They are in the talk so far.", "一次收到了多行字幕，请在全文中查看。"],
  restarted: ["Captions were restarted here. Some words may be missing.", "字幕在此处重新启动，可能漏掉了一些内容。"],

  connecting: ["Connecting…", "正在连接…"],
  starting: ["Starting…", "即将开始…"],
  live: ["Live", "实时"],
  paused: ["Paused", "已暂停"],
  broken: ["Not working", "字幕中断"],
  offline: ["Offline", "未连接"],
  ended: ["Ended", "已结束"],

  whyPaused: ["Captions are paused. What is said now is not captioned.", "字幕已暂停，现在说的话不会生成字幕。"],
  whyNoAudio: [
    "No sound is coming from a microphone. You may be missing speech.",
    "麦克风没有声音，您可能会错过讲话内容。",
  ],
  whyReconnecting: [
    "Captions have stopped for now because of a fault. You may be missing speech.",
    "字幕因故障暂时中断，您可能会错过讲话内容。",
  ],
  whyFailed: ["Captions have stopped because of a fault.", "字幕因故障已停止。"],
  whyEnded: ["Captions have ended. You can still download them in Settings.", "字幕已结束，您仍可在“设置”中下载。"],
  whyGone: [
    "This page cannot reach the captions, and keeps trying. Check your Wi-Fi.",
    "无法连接到字幕，正在重试。请检查您的 Wi-Fi。",
  ],
  whyRefused: [
    "The code has changed. Scan the new QR code, or reload this page.",
    "访问码已更改。请扫描新的二维码，或刷新本页。",
  ],
  whyFull: ["There are too many readers. This page keeps trying.", "读者人数已满，正在重试。"],
};

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? "en";
export const language = /^zh/i.test(preferred) ? "zh-Hans" : "en";
export const say = (name) => WORDS[name][language === "en" ? 0 : 1];

// translatePage fills in the elements that name their text in data-say, or their label in data-label.
export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of document.querySelectorAll("[data-label]"))
    node.setAttribute("aria-label", say(node.dataset.label));
}
