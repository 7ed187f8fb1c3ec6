/** One tile's terminal. Connects xterm.js to a stream channel while the tile is visible. */

import { computed, effect, signal, untracked } from "@preact/signals";
import { Terminal } from "@xterm/xterm";
import { describeError } from "../api/errors";
import type { ApiCallError } from "../api/http";
import { stream } from "../api/stream";
import type { Session, Size } from "../api/types";
import { isPhone } from "../browser/media";
import { createStoredSignal } from "../browser/storedSignal";
import { isDarkTheme } from "../browser/theme";
import { pageVisible } from "../browser/visibility";
import { messages as hostMessages } from "../hosts/messages";
import { adaptBackground } from "./backgrounds";
import type { InputKind } from "./channel";
import { convertBinaryStringToBytes, handleTransfers, onProgramCopy, pasteText } from "./clipboard";
import { configureEmulation, emulationOptions } from "./emulation";
import { TerminalFitter } from "./fit";
import { FrameWriter } from "./frameWriter";
import { FONT_FAMILY } from "./geometry";
import { mapColors, onUserData, optimizeDomRenderers } from "./internals";
import { applyLatchedControl, handleKeys, isControlLatched } from "./keyboard";
import { handleLinks } from "./links";
import { messages } from "./messages";
import { Notices } from "./notices";
import { handleMouse } from "./pointer";
import { isWebglCompatible, setWebglPriority } from "./renderer";
import { recordKeyPress } from "./renderScheduler";
import { ScrollController } from "./scrolling";
import { isScrolledBack } from "./scrollPosition";
import { getThemeOptions } from "./theme";
import { uploadFile } from "./uploads";

/** The size of the keeper's input buffer. A larger message could close the WebSocket that all tiles share. */
const MAX_INPUT_MIB = 8;
const MOUSE_REPORT_PREFIX = "\x1b[<";
const encoder = new TextEncoder();

/** A page cannot tell that a screen reader is running, and the mode slows every terminal. */
export const isScreenReaderMode = createStoredSignal("screenReader", false);

export class Pane {
  readonly terminal: Terminal;
  readonly frameWriter: FrameWriter;
  readonly notices = new Notices();
  readonly isScrolledBack = signal(false);
  /** Incremented by `openFind`, so that a repeated request refocuses the input. Zero while the find bar is closed. */
  readonly findRequestCount = signal(0);
  readonly fitter: TerminalFitter;
  private readonly isInView = signal(false);
  private readonly isFocused = signal(false);
  private readonly isOpened = signal(false);
  private readonly activeUploadCount = signal(0);
  private readonly cleanups: (() => void)[] = [];
  private isMouseDown = () => false;
  private hasTyped = false;
  /** The session's `launched` value. A channel belongs to one launch, so a change opens a new channel. */
  readonly launched = signal(0);

  constructor(
    public session: Session,
    root: HTMLElement,
    private readonly frame: HTMLElement,
  ) {
    this.launched.value = session.launched;
    const terminal = new Terminal({
      ...emulationOptions,
      ...getThemeOptions(isDarkTheme.peek()),
      scrollback: stream.historyLineCount.peek(),
      fontFamily: FONT_FAMILY,
      altClickMovesCursor: false,
      macOptionClickForcesSelection: true,
      drawBoldTextInBrightColors: false,
      rescaleOverlappingGlyphs: true,
    });
    configureEmulation(terminal);
    // Only agents' colours are adapted. Editors and images in a shell need their exact colours.
    if (session.capabilities.input_box) mapColors(terminal, (color) => adaptBackground(color, isDarkTheme.peek()));
    this.terminal = terminal;
    this.fitter = new TerminalFitter(terminal, frame, {
      isAgent: session.capabilities.input_box,
      isSelecting: () => this.isMouseDown() || terminal.hasSelection(),
      onSizeStable: () => this.sendSize(),
    });
    this.frameWriter = new FrameWriter(terminal, {
      isFocused: () => this.isFocused.peek(),
      isMouseDown: () => this.isMouseDown(),
      resize: (size) => this.resize(size),
      onUndelivered: () => this.notices.showError(this.getUndeliveredMessage()),
    });

    terminal.onWriteParsed(() => this.open());
    onUserData(terminal, (data) => {
      // On the alternate screen the wheel sends arrow keys, which do not count as typing.
      const isPointerInput = data.startsWith(MOUSE_REPORT_PREFIX) || window.event instanceof WheelEvent;
      if (isPointerInput) this.sendInput("pointer", encoder.encode(data));
      else this.sendInput("keys", encoder.encode(applyLatchedControl(data)));
    });
    terminal.onBinary((data) => this.sendInput("pointer", convertBinaryStringToBytes(data)));
    onProgramCopy(terminal, (text) => this.notices.copyToClipboard(text, this.isFocused.peek()));
    handleTransfers(terminal, frame, (files) => this.insertFiles(files));
    terminal.onScroll(() => {
      this.isScrolledBack.value = isScrolledBack(terminal);
    });
    // These fire from inside xterm.js's parser too, which must finish first.
    const scheduleResume = () => this.frameWriter.paused.peek() && queueMicrotask(() => this.frameWriter.resume());
    terminal.onScroll(scheduleResume);
    terminal.onSelectionChange(scheduleResume);

    root.addEventListener("focusin", () => this.setFocused(true));
    root.addEventListener("focusout", (event) => this.setFocused(root.contains(event.relatedTarget as Node)));
    const observer = new IntersectionObserver((entries) => {
      this.isInView.value = entries.at(-1)?.isIntersecting ?? false;
    });
    observer.observe(root);
    // The observers first report after the next frame, which can be later than the first snapshot.
    const frameRect = frame.getBoundingClientRect();
    this.fitter.handleResize(frameRect);
    this.isInView.value = frameRect.height > 0 && frameRect.bottom > 0 && frameRect.top < innerHeight;
    this.cleanups.push(() => observer.disconnect(), ...this.createEffects());
  }

  dispose(): void {
    for (const cleanup of this.cleanups) cleanup();
    isControlLatched.value = false;
    setWebglPriority(this.terminal, "none");
    this.fitter.dispose();
    this.terminal.dispose();
  }

  focus(): void {
    this.open();
    this.terminal.focus();
  }

  /** Opens a phone's soft keyboard, and requests the phone's terminal size before the first key. */
  startTyping(): void {
    this.recordTyping();
    this.focus();
  }

  openFind(): void {
    this.findRequestCount.value += 1;
  }

  showLatest(): void {
    this.terminal.clearSelection();
    this.terminal.scrollToBottom();
    if (!isPhone.peek()) this.focus();
  }

  private createEffects(): (() => void)[] {
    const { terminal } = this;
    const isVisible = computed(() => pageVisible.value && (this.isInView.value || this.isFocused.value));
    const shouldWatch = computed(
      () => stream.status.value === "open" && (isVisible.value || this.activeUploadCount.value > 0),
    );
    return [
      effect(() => {
        // Backgrounds are adapted during parsing, so reading `isDarkTheme` fetches a new snapshot on a theme change.
        if (this.session.capabilities.input_box) isDarkTheme.value;
        return shouldWatch.value && this.launched.value ? untracked(() => this.watch()) : undefined;
      }),
      effect(() => {
        const settings = { scrollback: stream.historyLineCount.value, screenReaderMode: isScreenReaderMode.value };
        terminal.options = { ...getThemeOptions(isDarkTheme.value), ...settings };
      }),
      effect(() => {
        const font = this.fitter.font.value;
        const canUseWebgl = this.isOpened.value && this.isInView.value && font && isWebglCompatible(font);
        if (canUseWebgl) setWebglPriority(terminal, this.isFocused.value ? "high" : "normal");
        else setWebglPriority(terminal, "none");
      }),
    ];
  }

  private watch(): () => void {
    const channel = this.frameWriter.watch(this.session.id);
    this.hasTyped = false;
    this.sendSize();
    if (this.isFocused.peek()) channel.setFocused(true);
    return () => {
      if (channel.hasUnconfirmedInput && stream.status.peek() !== "open")
        this.notices.showError(messages.unconfirmedInput);
      this.frameWriter.unwatch();
    };
  }

  /** Builds the terminal's DOM. This is most of its cost, so it is deferred until the first output or focus. */
  private open(): void {
    if (this.isOpened.peek()) return;
    const { terminal, frameWriter, frame } = this;
    // Opening on a detached element avoids layouts and style sheet updates.
    terminal.open(document.createElement("div"));
    optimizeDomRenderers(terminal);
    const element = terminal.element as HTMLElement;
    // This sets an option, which makes the first terminal regenerate its styles with the optimized renderer.
    const isOverLink = handleLinks(terminal, element);
    frame.append(element);
    terminal.textarea?.setAttribute("aria-labelledby", `terminal-${this.session.id}`);
    const loadHistory = () => frameWriter.loadHistory();
    const scrollController = new ScrollController(terminal, loadHistory);
    scrollController.addListeners(element, frame);
    const onRelease = () => {
      frameWriter.resume();
      this.fitter.updateCrop();
    };
    this.isMouseDown = handleMouse(terminal, element, { isOverLink, loadHistory, onRelease });
    handleKeys(terminal, {
      shouldForwardControlV: () =>
        !this.session.capabilities.accepts_prompts && terminal.buffer.active.type === "alternate",
      find: () => this.openFind(),
      selectAll: () => loadHistory().then(() => terminal.selectAll()),
      scrollUp: (lines) => scrollController.scrollUp(lines),
    });
    this.isOpened.value = true;
  }

  private resize({ cols, rows }: Size): void {
    if (cols === this.terminal.cols && rows === this.terminal.rows) return;
    this.terminal.resize(cols, rows);
    this.fitter.updateFont();
  }

  private setFocused(focused: boolean): void {
    if (focused === this.isFocused.peek()) return;
    this.frameWriter.channel?.setFocused(focused);
    this.isFocused.value = focused;
    this.frameWriter.resume();
    this.fitter.resetCrop();
  }

  private getUndeliveredMessage(): string {
    if (this.session.state === "unreachable") return hostMessages.undelivered;
    return this.session.live ? messages.notRead : messages.notRunning;
  }

  private sendSize(): void {
    const size = this.fitter.getPreferredSize(this.hasTyped);
    if (size) this.frameWriter.channel?.requestSize(size);
  }

  private recordTyping(): void {
    if (this.hasTyped) return;
    this.hasTyped = true;
    this.sendSize();
  }

  private sendInput(kind: InputKind, bytes: Uint8Array): void {
    const { channel } = this.frameWriter;
    if (kind === "pointer") {
      if (this.session.live) channel?.sendInput(kind, bytes);
      return;
    }
    recordKeyPress();
    this.recordTyping();
    if (bytes.length > MAX_INPUT_MIB * 2 ** 20) this.notices.showError(messages.tooLarge(MAX_INPUT_MIB));
    else if (!channel?.sendInput(kind, bytes)) this.notices.showError(messages.notSent);
    this.fitter.resetCrop();
  }

  private async insertFiles(files: File[]): Promise<void> {
    this.activeUploadCount.value += 1;
    for (const file of files) {
      const dismissNotice = this.notices.show({ text: messages.uploading(file.name) });
      try {
        // An agent attaches an image only when a paste is its path and nothing else.
        pasteText(this.terminal, await uploadFile(this.session.id, file));
        pasteText(this.terminal, " ");
      } catch (error) {
        this.notices.showError(messages.uploadFailed(file.name, describeError(error as ApiCallError)));
        break;
      } finally {
        dismissNotice();
      }
    }
    this.activeUploadCount.value -= 1;
  }
}
