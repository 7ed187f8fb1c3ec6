import { signal } from "@preact/signals";
import type { AlertKind } from "../api/types";
import { createStoredSignal } from "../browser/storedSignal";

export const soundOn = createStoredSignal("sound", true);

/** Whether the autoplay policy allows sound, which needs a click or key press. Null until probed. */
export const soundAllowed = signal<boolean | null>(null);

/** If the audio context has not resumed within this time, sound counts as blocked. */
const PROBE_TIMEOUT_MS = 500;
/** Alerts of one kind this close together make one sound, and a sound this late is dropped. */
const BURST_WINDOW_MS = 1000;
const NOTE_DURATION_SECONDS = 0.45;

/** Three rising notes for `waiting`, two soft falling notes for `done`, and a low buzz for `failed`. */
const SOUNDS: Record<
  AlertKind,
  { wave: OscillatorType; frequenciesHz: number[]; noteIntervalSeconds: number; volume: number }
> = {
  waiting: { wave: "triangle", frequenciesHz: [659, 880, 1319], noteIntervalSeconds: 0.11, volume: 0.22 },
  done: { wave: "sine", frequenciesHz: [784, 523], noteIntervalSeconds: 0.14, volume: 0.16 },
  failed: { wave: "sawtooth", frequenciesHz: [196, 147], noteIntervalSeconds: 0.2, volume: 0.07 },
};

let audioContext: AudioContext | undefined;
let suspendTimer: number | undefined;
const lastPlayedAt = new Map<AlertKind, number>();

/** Resolves once sound may play. A running context uses CPU, so it is suspended again soon after. */
async function resumeAudioContext(): Promise<AudioContext> {
  audioContext ??= new AudioContext();
  const audio = audioContext;
  await audio.resume();
  soundAllowed.value = true;
  clearTimeout(suspendTimer);
  suspendTimer = setTimeout(() => audio.suspend(), 2 * BURST_WINDOW_MS);
  return audio;
}

/** Sets `soundAllowed`, and retries on each user gesture until sound is allowed. */
export function probeSound() {
  const tryResume = () => soundAllowed.value || resumeAudioContext();
  tryResume();
  setTimeout(() => {
    soundAllowed.value ??= false;
  }, PROBE_TIMEOUT_MS);
  for (const gesture of ["click", "keydown"]) addEventListener(gesture, tryResume, { capture: true });
}

export async function playSound(kind: AlertKind) {
  const requestedAt = Date.now();
  if (!soundOn.value || !soundAllowed.value || requestedAt - (lastPlayedAt.get(kind) ?? 0) < BURST_WINDOW_MS) return;
  lastPlayedAt.set(kind, requestedAt);
  const audio = await resumeAudioContext();
  if (Date.now() - requestedAt > BURST_WINDOW_MS) return;
  const { wave, frequenciesHz, noteIntervalSeconds, volume } = SOUNDS[kind];
  frequenciesHz.forEach((frequency, index) => {
    const start = audio.currentTime + index * noteIntervalSeconds;
    const note = new OscillatorNode(audio, { type: wave, frequency });
    const envelope = new GainNode(audio, { gain: 0 });
    envelope.gain
      .setValueAtTime(0, start)
      .linearRampToValueAtTime(volume, start + 0.01)
      .exponentialRampToValueAtTime(0.001, start + NOTE_DURATION_SECONDS);
    note.connect(envelope).connect(audio.destination);
    note.start(start);
    note.stop(start + NOTE_DURATION_SECONDS);
  });
}
