// Replays an agent's recorded output in a loop, at the 25 frames a second at which Codex streams.
import { readRecording } from "../tests/emulator/recordings.js";

const FRAME_START = "\x1b[?2026h";
const [{ feed }] = readRecording(process.argv[2]).steps;
const [setUp, ...frames] = feed.toString().split(FRAME_START);

// Answers to its queries must not be echoed.
process.stdin.setRawMode(true).resume();
process.stdout.write(setUp);
let next = 0;
setInterval(() => process.stdout.write(FRAME_START + frames[next++ % frames.length]), 40);
