// Streamlit sends a text only when its box is left, so a reload would lose the one being typed.
// After a pause in the typing, this presses Ctrl+Enter in the box, which sends it too.

const PAUSE_MS = 700;

function sendAfterPause({ target }) {
  if (!target.matches(".st-key-design-editor :is(.stTextInput input, textarea)")) return;
  clearTimeout(target.sending);
  const keys = { key: "Enter", keyCode: 13, charCode: 13, ctrlKey: true, bubbles: true };
  target.sending = setTimeout(() => target.dispatchEvent(new KeyboardEvent("keydown", keys)), PAUSE_MS);
}

document.removeEventListener("input", window.capSendAfterPause);
document.addEventListener("input", (window.capSendAfterPause = sendAfterPause));
