import { reject } from "../rejection.ts";
import { isNumber, type Json, JsonInteger, type JsonObject } from "./value.ts";

/** A place in a document. Each reader takes one JSON type, and names the place when it refuses. */
export class Field {
  /** Undefined if the document has nothing here. */
  readonly value: Json | undefined;
  private readonly name: string | number;
  private readonly parent: Field | undefined;

  constructor(value: Json | undefined, name: string | number, parent?: Field) {
    this.value = value;
    this.name = name;
    this.parent = parent;
  }

  get path(): string {
    return this.parent === undefined ? `${this.name}` : `${this.parent.path}.${this.name}`;
  }

  refuse(problem: string): never {
    return reject(`${this.path} ${problem}`);
  }

  get(key: string): Field {
    return new Field(this.object().get(key), key, this);
  }

  /** A member that may be left out. If it is there, even as null, it has to have its type. */
  optional(key: string): Field | undefined {
    return this.object().has(key) ? this.get(key) : undefined;
  }

  /** A member that may be left out or be null. */
  nullable(key: string): Field | undefined {
    const member = this.get(key);
    return member.value === undefined || member.value === null ? undefined : member;
  }

  json(): Json {
    return this.value === undefined ? this.refuse("is missing") : this.value;
  }

  object(): JsonObject {
    return this.value instanceof Map ? this.value : this.expected("an object");
  }

  members(): [string, Field][] {
    return [...this.object()].map(([key, member]) => [key, new Field(member, key, this)]);
  }

  list(): Json[] {
    return Array.isArray(this.value) ? this.value : this.expected("a list");
  }

  map<T>(read: (item: Field) => T): T[] {
    return this.list().map((item, index) => read(new Field(item, index, this)));
  }

  boolean(): boolean {
    return typeof this.value === "boolean" ? this.value : this.expected("a boolean");
  }

  string(): string {
    return typeof this.value === "string" ? this.value : this.expected("a string");
  }

  nonEmptyString(): string {
    return this.string() === "" ? this.refuse("is empty") : this.string();
  }

  matching(pattern: RegExp, description: string): string {
    return pattern.test(this.string()) ? this.string() : this.expected(description);
  }

  base64(): Buffer {
    return Buffer.from(this.string(), "base64");
  }

  integer(min = -Infinity, max = Infinity): JsonInteger {
    if (!(this.value instanceof JsonInteger)) return this.expected("an integer");
    this.checkRange(this.value.value, min, max);
    return this.value;
  }

  /** Any number literal; one too large for a double reads as an infinity. */
  number(): number {
    return isNumber(this.value) ? this.value.value : this.expected("a number");
  }

  finite(min = -Infinity, max = Infinity): number {
    const value = this.number();
    if (!Number.isFinite(value)) this.expected("finite");
    this.checkRange(value, min, max);
    return value;
  }

  private checkRange(value: number, min: number, max: number): void {
    if (value < min) this.refuse(`is below ${min}`);
    if (value > max) this.refuse(`is above ${max}`);
  }

  private expected(description: string): never {
    return this.refuse(this.value === undefined ? "is missing" : `is not ${description}`);
  }
}
