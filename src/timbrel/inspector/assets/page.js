// What Bokeh leaves to the page: the player, the keys, clicks on plain HTML, and dropped files.
const player = document.querySelector("audio");
const fileInput = document.querySelector("input[type=file]");
const MESSAGE_BY_KEY = {
  ArrowDown: ["step", 1], ArrowUp: ["step", -1],
  r: ["relabel"], x: ["exclude"], u: ["undo"],
};
let messageCount = 0, selectedUrl = null, requestedUrl = null, loadedUrl = null, isUsingPointer = false;

// These two functions are the browser's end of MessageChannel in session.py.
function sendMessage(...message) {
  Bokeh.documents[0].get_model_by_name("to_server").tags = [++messageCount, ...message];
}

function receiveMessage(audioUrl, shouldPlay) {
  selectedUrl = audioUrl;
  loadAudio(audioUrl, shouldPlay);
}

// The player holds a blob, in which it can seek without range requests.
async function loadAudio(url, shouldPlay) {
  requestedUrl = url;
  player.pause();
  const response = await fetch(url);
  const body = await response.blob();
  if (requestedUrl !== url) return;
  URL.revokeObjectURL(player.src);
  loadedUrl = url;
  player.hidden = !response.ok;
  if (response.ok) player.src = URL.createObjectURL(body);
  else player.removeAttribute("src");
  if (shouldPlay && response.ok) player.play().catch(() => {}); // the next sound may interrupt it
  else if (shouldPlay) sendMessage("notice", await body.text());
}

async function uploadFile(file) {
  if (!file) return;
  const {maxUploadBytes, tooLargeMessage} = document.body.dataset;
  if (file.size > maxUploadBytes) return sendMessage("notice", tooLargeMessage);
  const response = await fetch("/upload", {method: "POST", body: file}).catch(() => null);
  if (response?.ok) sendMessage("upload", await response.text(), file.name);
  else sendMessage("notice", `${file.name} could not be read. Drop one sound file.`);
}

document.addEventListener("click", (event) => {
  const data = event.composedPath().find((node) => node.dataset?.action)?.dataset;
  if (data?.action === "play") loadAudio(data.value, true);
  else if (data?.action === "choose") fileInput.click();
  else if (data) sendMessage(data.action, ...("value" in data ? [data.value] : []));
});

document.addEventListener("keydown", (event) => {
  const target = event.composedPath()[0];
  if (event.key === "Tab") isUsingPointer = false;
  if (event.key === "Escape" || (event.key === "Enter" && target.matches("input"))) target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
  const message = MESSAGE_BY_KEY[event.key] ?? MESSAGE_BY_KEY[event.key.toLowerCase()];
  if (event.key === " " && selectedUrl && !target.matches("button, a, audio")) {
    if (loadedUrl === selectedUrl && !player.paused) player.pause();
    else loadAudio(selectedUrl, true);
  } else if (!message) return;
  else if (!event.repeat) sendMessage(...message); // auto-repeat must not correct unplayed sounds
  event.preventDefault();
});

// A menu or button that was used with the pointer loses focus, so that the shortcuts work again.
document.addEventListener("pointerdown", () => { isUsingPointer = true; });
for (const [type, selector] of [["input", "select"], ["click", "button"]]) {
  document.addEventListener(type, (event) => {
    if (isUsingPointer) event.composedPath().find((node) => node.matches?.(selector))?.blur();
  });
}

fileInput.addEventListener("change", () => uploadFile(fileInput.files[0]).then(() => { fileInput.value = ""; }));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  uploadFile(event.dataTransfer.files[0]);
});
