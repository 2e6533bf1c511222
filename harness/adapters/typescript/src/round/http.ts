import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";

export const MAX_REPLY_BYTES = 4 * 1024 * 1024;
const MAX_HEADER_BYTES = 8190;
const MAX_HEAD_BYTES = 64 * 1024;
// Each chunk or 1xx response costs an event, so a flood of tiny ones would starve other miners.
const MAX_CHUNKS = 32768;
const MAX_INTERIM_RESPONSES = 16;

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body: Buffer;
}

export interface HttpReply {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** A complete HTTP 200 reply, or undefined for anything else. Never fails, and never runs late. */
export function post(outgoing: HttpRequest, timeoutMs: number): Promise<HttpReply | undefined> {
  return new Promise((resolve) => {
    const exchange = request(outgoing.url, {
      method: "POST",
      headers: outgoing.headers,
      agent: false,
      maxHeaderSize: MAX_HEAD_BYTES,
    });
    const finish = (reply?: HttpReply): void => {
      clearTimeout(deadline);
      exchange.destroy();
      resolve(reply);
    };
    // Timers run before sockets are polled. One more turn reads what has already arrived.
    const deadline = setTimeout(() => setImmediate(finish), timeoutMs);
    let interimResponses = 0;
    exchange.on("information", () => {
      if (++interimResponses > MAX_INTERIM_RESPONSES) finish();
    });
    exchange.on("response", (response) => collect(response, finish));
    exchange.on("error", () => finish());
    exchange.end(outgoing.body);
  });
}

function collect(response: IncomingMessage, finish: (reply?: HttpReply) => void): void {
  response.on("error", () => finish());
  const hasHugeHeader = response.rawHeaders.some((text) => text.length > MAX_HEADER_BYTES);
  const statedBytes = Number(response.headers["content-length"] ?? 0);
  if (response.statusCode !== 200 || hasHugeHeader || statedBytes > MAX_REPLY_BYTES) {
    finish();
    return;
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  const withinLimits = (): boolean => bytes <= MAX_REPLY_BYTES && chunks.length <= MAX_CHUNKS;
  response.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    bytes += chunk.length;
    if (!withinLimits()) finish();
  });
  response.on("end", () => {
    finish(withinLimits() ? { headers: response.headers, body: Buffer.concat(chunks) } : undefined);
  });
}
