/** Runs in each page before its own scripts, and measures by the page's clock. */
export function probe() {
  let bytes = 0;
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      this.addEventListener("message", ({ data }) => {
        bytes += data.byteLength ?? data.length;
      });
    }
  };

  const listTerminals = () => {
    const tiles = Array.from(document.querySelectorAll(".terminal-view"), (view) => view.terminal);
    const frames = Array.from(document.querySelectorAll("iframe"), (frame) => frame.contentWindow.term);
    return [window.term, ...tiles, ...frames].filter((terminal) => terminal?.element);
  };
  const getRowsText = (terminal) => terminal.element.querySelector(".xterm-rows")?.textContent ?? "";
  const getTextBeforeCursor = ({ buffer: { active } }) =>
    active.getLine(active.baseY + active.cursorY).translateToString(false, 0, active.cursorX);
  const waitForPaint = () => new Promise((resolve) => setTimeout(() => resolve(performance.now())));

  /** Resolves to the time just after the first frame in which `predicate` is true. */
  const waitForRender = (terminal, predicate) =>
    new Promise((resolve) => {
      const listener = terminal.onRender(() => {
        if (!predicate()) return;
        listener.dispose();
        resolve(waitForPaint());
      });
    });

  let delay;
  window.bench = {
    bytes: () => bytes,
    transferred: () => performance.getEntries().reduce((total, entry) => total + (entry.transferSize ?? 0), 0),
    delay: () => delay,

    async waitForLoad(count, text) {
      while (listTerminals().filter((terminal) => getRowsText(terminal).includes(text)).length < count) {
        await new Promise(requestAnimationFrame);
      }
      return waitForPaint();
    },

    focus: () => listTerminals()[0].focus(),

    /** Sends input without keyboard events. */
    input(index, text) {
      listTerminals()[index]._core.coreService.triggerDataEvent(text, true);
    },

    expect(ending) {
      const [terminal] = listTerminals();
      const page = terminal.element.ownerDocument.defaultView;
      const pressed = new Promise((resolve) =>
        page.addEventListener("keydown", resolve, { capture: true, once: true }),
      );
      delay = pressed.then(async ({ timeStamp }) => {
        const shown = await waitForRender(terminal, () => getTextBeforeCursor(terminal).endsWith(ending));
        return shown + performance.timeOrigin - (timeStamp + page.performance.timeOrigin);
      });
    },

    /** From the frame with a dialog to the frame with the waiting state. Negative if the state comes first. */
    watchStateChange(text) {
      const [terminal] = listTerminals();
      const tile = document.querySelector("[data-state]");
      const stateChanged = new Promise((resolve) => {
        const check = () => tile.dataset.state === "waiting" && requestAnimationFrame(() => resolve(waitForPaint()));
        new MutationObserver(check).observe(tile, { attributes: true });
      });
      const shown = waitForRender(terminal, () => getRowsText(terminal).replaceAll("\xa0", " ").includes(text));
      delay = Promise.all([stateChanged, shown]).then(([stateTime, dialog]) => stateTime - dialog);
    },
  };
}
