import { Command } from "commander";
import { readEnvironment } from "../runtime/environment.ts";
import { cannotStart } from "#server/platform/base/config.ts";
import { storeAllowList } from "#server/providers/staging/store.ts";
import { type Lifetime, runCommand } from "../runtime/lifetime.ts";
import { openContext, prepareDatabase } from "../runtime/open.ts";

async function allowEveryone(lifetime: Lifetime): Promise<void> {
  const environment = readEnvironment(process.env);
  if (environment.allowTo)
    throw cannotStart("BELFRY_ALLOW_TO is set here: unset it, and restart every process that has it, first.");
  const ctx = await openContext(environment, lifetime);
  await prepareDatabase(ctx);
  console.log(
    (await storeAllowList(ctx, null))
      ? "Lifted: messages now really go to everyone. A process that still has BELFRY_ALLOW_TO will put the list back.\n" +
          "Alerts go where they went before, unless you have set other destinations. Webhooks that the list paused stay paused: resume them in the console."
      : "This installation has no such list: messages already go to everyone.",
  );
}

export const allowEveryoneCommand = new Command("allow-everyone")
  .description("lift the BELFRY_ALLOW_TO that this installation has stored")
  .requiredOption("--yes", "accept that messages will reach real people, those now waiting included")
  .showHelpAfterError()
  .action(() => runCommand(allowEveryone));
