// The other people's code that the proxy uses. The build makes this one file, which only `secateur codex` loads.

export { toNodeHandler } from "@modelcontextprotocol/node";
export { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
export { createParser as createEventParser } from "eventsource-parser";
export { Decompress as ZstdDecoder, decompress as decodeZstd } from "fzstd";
export { HttpProxyAgent } from "http-proxy-agent";
export { HttpsProxyAgent } from "https-proxy-agent";
export { parse as parseToml } from "smol-toml";
export { SocksProxyAgent } from "socks-proxy-agent";
