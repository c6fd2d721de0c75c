// client ERA COMMAND...: starts an MCP server, takes the steps on standard input, and prints what it saw as JSON.
// ERA is "handshake" for the protocol's revisions up to 2025, and otherwise the later revision to speak.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Client as StatelessClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as StatelessTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

// A call of a tool, or a program that changes the cluster between two calls.
type Step = { name: string; arguments: Record<string, unknown> } | { run: [string, ...string[]] };

async function connect([era = "", command = "", ...args]: string[]) {
  const identity = { name: "podstall-test", version: "1" };
  const server = { command, args, env: process.env as Record<string, string> };
  if (era === "handshake") {
    const client = new Client(identity);
    await client.connect(new StdioClientTransport(server));
    await client.ping();
    return client;
  }
  const client = new StatelessClient(identity, { versionNegotiation: { mode: { pin: era } } });
  await client.connect(new StatelessTransport(server));
  return client;
}

async function main() {
  const steps: Step[] = JSON.parse(readFileSync(0, "utf8"));
  const client = await connect(process.argv.slice(2));
  try {
    const { tools } = await client.listTools();
    const results = [];
    for (const step of steps) {
      if ("run" in step) execFileSync(step.run[0], step.run.slice(1));
      else results.push(await client.callTool(step));
    }
    console.log(JSON.stringify({ instructions: client.getInstructions(), tools, results }));
  } finally {
    await client.close();
  }
}

main();
