import { Command } from "commander";
import { runCommand } from "../runtime/lifetime.ts";
import { openAsOperator } from "../runtime/open.ts";

export const analyticsCommand = new Command("analytics").description(
  "look after the figures that charts read",
);

analyticsCommand
  .command("rebuild")
  .description("count everything again from the ledger, while sending goes on")
  .action(() =>
    runCommand(async (lifetime) => {
      const { rebuildAnalytics } = await import("#server/insight/analytics/rebuild.ts");
      const ctx = await openAsOperator(lifetime);
      const { from, deliveries } = await rebuildAnalytics(ctx, {});
      console.log(
        `Counted ${deliveries.toLocaleString("en")} deliveries${from ? ` since ${from.slice(0, 10)}` : ""}.`,
      );
    }),
  );
