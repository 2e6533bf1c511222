import { answer } from "./adapter.ts";

// A closed pipe means that the harness has gone, so there is no one left to answer.
process.stdout.on("error", () => process.exit(0));

async function serve(line: string): Promise<void> {
  if (line.trim() === "") return;
  const reply = await answer(line);
  if (reply === undefined) process.stderr.write("ignored a line that is not a request\n");
  else process.stdout.write(`${reply}\n`);
}

let unfinished = "";
for await (const chunk of process.stdin.setEncoding("utf8")) {
  const lines = (chunk as string).split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop() ?? "";
  for (const line of lines) await serve(line);
}
await serve(unfinished);
