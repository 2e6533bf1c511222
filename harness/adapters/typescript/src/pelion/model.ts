import type { Field } from "../json/field.ts";

/** Synapses carry nested objects in either spelling; elsewhere only camelCase is read. */
export type Spelling = "camel" | "either";
export type Reader<T> = (field: Field, spelling: Spelling) => T;
type Shape = Record<string, Reader<unknown>>;
type Model<S extends Shape> = { [Key in keyof S]: ReturnType<S[Key]> };

/**
 * A reader for an object that has exactly the keys of `shape`. Its result holds them in the order
 * of `shape`, so writing that result gives the canonical bytes.
 */
export function model<S extends Shape>(shape: S): Reader<Model<S>> {
  const members = Object.entries(shape).map(([key, read]) => ({
    key,
    snakeKey: key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    read,
  }));
  return (field, spelling) => {
    const object = field.object();
    const result: Record<string, unknown> = {};
    const used: string[] = [];
    for (const { key, snakeKey, read } of members) {
      const written = spelling === "either" && object.has(snakeKey) ? snakeKey : key;
      result[key] = read(field.get(written), spelling);
      used.push(written);
    }
    for (const key of object.keys()) {
      if (!used.includes(key)) field.refuse(`has the unknown key ${JSON.stringify(key)}`);
    }
    return result as Model<S>;
  };
}

export function listOf<T>(read: Reader<T>): Reader<T[]> {
  return (field, spelling) => field.map((item) => read(item, spelling));
}
