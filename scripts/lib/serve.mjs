// A static file server on loopback.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, relative, sep } from "node:path";

/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".gif": "image/gif",
  ".html": "text/html; charset=utf-8",
  ".jpg": "image/jpeg",
  ".js": "text/javascript",
  ".json": "application/json",
  ".mjs": "text/javascript",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
  ".webp": "image/webp",
  ".woff2": "font/woff2",
};

/**
 * Serves folders on 127.0.0.1.
 * @param {Record<string, string>} mounts The folder for each path, such as `{ "/sub/path/": "dist" }`.
 * @param {object} [options]
 * @param {Map<string, string>} [options.texts] Contents for paths that have no file. It may change while serving.
 * @param {number} [options.port] Default: any that is free.
 */
export async function serve(mounts, { texts = new Map(), port: wanted = 0 } = {}) {
  /** @param {string} path */
  async function contents(path) {
    if (texts.has(path)) return texts.get(path);
    const [prefix, folder] = Object.entries(mounts).find(([start]) => path.startsWith(start)) ?? [];
    if (!prefix || !folder) return undefined;
    const file = join(folder, decodeURIComponent(path.slice(prefix.length)));
    return relative(folder, file).split(sep)[0] === ".." ? undefined : readFile(file);
  }

  const server = createServer(async (request, response) => {
    const path = (request.url ?? "/").split("?")[0].replace(/\/$/, "/index.html");
    const body = await contents(path).catch(() => undefined);
    if (body === undefined) return void response.writeHead(path === "/favicon.ico" ? 204 : 404).end();
    const type = TYPES[extname(path)] ?? "application/octet-stream";
    // As on GitHub Pages, other sites may load the element from here.
    response.writeHead(200, { "Content-Type": type, "Access-Control-Allow-Origin": "*" }).end(body);
  });
  await once(server.listen(wanted, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    origin: `http://127.0.0.1:${port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
