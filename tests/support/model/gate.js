import { writeFileSync } from "node:fs";

/** Holds a model reply (`after: gate`) or a command (`gate.command`) until the test opens it. */
export class Gate {
  #file;
  #arrival = Promise.withResolvers();
  #opening = Promise.withResolvers();
  /** Resolves once an agent waits for the reply that this gate holds. */
  reached = this.#arrival.promise;

  constructor(file) {
    this.#file = file;
    /** A silent shell command that runs until the gate opens. */
    this.command = `wait-for ${file}`;
  }

  open() {
    writeFileSync(this.#file, "");
    this.#opening.resolve();
  }

  wait() {
    this.#arrival.resolve();
    return this.#opening.promise;
  }
}
