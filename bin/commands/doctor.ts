import { Resolver } from "node:dns/promises";
import { Command, InvalidArgumentError } from "commander";
import { readEnvironment } from "../runtime/environment.ts";
import { runCommand } from "../runtime/lifetime.ts";
import { openContext } from "../runtime/open.ts";

function resolverAt(server?: string): Resolver {
  const resolver = new Resolver({ timeout: 2000, tries: 2 });
  try {
    if (server) resolver.setServers([server]);
  } catch {
    throw new InvalidArgumentError("Use an IP address, with or without a port.");
  }
  return resolver;
}

export const doctorCommand = new Command("doctor")
  .description("check the settings, the database, the providers and the senders' DNS, and change nothing")
  .option("--resolver <address>", "the DNS server to ask, in place of the system's", resolverAt)
  .action(({ resolver = resolverAt() }: { resolver?: Resolver }) =>
    runCommand(async (lifetime) => {
      const { examine } = await import("../doctor/examine.ts");
      const ctx = await openContext(readEnvironment(process.env), lifetime);
      for await (const [verdict, sentence] of examine(ctx, resolver)) {
        console.log(`${verdict.padEnd(8)} ${sentence}`);
        if (verdict === "problem") process.exitCode = 1;
      }
    }),
  );
