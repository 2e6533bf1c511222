/** A deliberate refusal. It is not an Error: refusals are routine, and stack traces are slow. */
export class Rejection {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

export function reject(reason: string): never {
  throw new Rejection(reason);
}

/** The result of `action`, or undefined if it refuses. Real errors still escape. */
export function unlessRejected<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Rejection) return undefined;
    throw error;
  }
}
