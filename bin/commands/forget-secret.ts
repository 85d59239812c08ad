import { Command } from "commander";
import { readEnvironment } from "../runtime/environment.ts";
import { replaceDataKey } from "#server/workspace/access/data-key.ts";
import { runCommand } from "../runtime/lifetime.ts";
import { openContext, prepareDatabase } from "../runtime/open.ts";

const consequences = `
Stop every Belfry process first. This cannot be undone:
  - links in messages already sent stop working, unsubscribe links too
  - erased people's opt-outs and suppressions are lost, since only a keyed hash names them
  - providers' credentials and webhook secrets must be entered again
  - waiting messages with secret variables fail, and idempotency keys are forgotten
  - everyone is signed out, and must set two-factor sign-in up again
If you still have the old secret, start Belfry with it as BELFRY_PREVIOUS_SECRET instead, and nothing is lost.`;

export const forgetSecretCommand = new Command("forget-secret")
  .description("carry on under the present BELFRY_SECRET, after the old one was lost")
  .requiredOption("--yes", "accept what is lost, as --help lists it")
  .addHelpText("after", consequences)
  .showHelpAfterError()
  .action(() =>
    runCommand(async (lifetime) => {
      const ctx = await openContext(readEnvironment(process.env), lifetime);
      await prepareDatabase(ctx);
      await replaceDataKey(ctx);
      console.log("Belfry now uses this secret. Start it, and enter the providers' credentials again.");
    }),
  );
