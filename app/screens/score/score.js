// The page Score phrases. Its listeners outlive the page, so they are added only once.
if (!window.capScoreListens) {
  window.capScoreListens = true;

  // The arrow keys move from word to word, each of which shows its score when it has the focus.
  addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const text = event.target.closest?.(".marked-text");
    if (!step || !text || event.altKey || event.metaKey) return;
    const words = [...text.querySelectorAll("span")];
    words[words.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  });

  // Leaving the box sends its text to be scored. A click on CSV that left it waits for those
  // scores, as the button on screen still holds the earlier ones.
  const CSV = ".st-key-figure-phrase-scores .stDownloadButton button";
  const typed = () => document.querySelector(".st-key-text--score textarea")?.value;
  const isScored = () => {
    const scored = document.querySelector(".scored-for")?.dataset.text;
    return scored !== undefined && decodeURIComponent(scored) === typed();
  };
  let waiting;
  addEventListener("click", (event) => {
    if (!event.target.closest?.(CSV) || isScored()) return;
    event.stopPropagation();
    const wanted = typed();
    clearInterval(waiting);
    waiting = setInterval(() => {
      if (typed() === wanted && !isScored()) return;
      clearInterval(waiting);
      if (typed() === wanted) document.querySelector(CSV)?.click();
    }, 100);
  }, true);
}
