import type { TestProject } from "vitest/node";
import { generateClient } from "#bin/checkout/steps.ts";
import { provideTestServer, scratchDatabase } from "./postgres.ts";

/** Migrates one database, which `testContext` then clones for each test. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  await generateClient();
  const { closeContext, createContext } = await import("#server/platform/runtime/context.ts");
  const { migrate } = await import("#server/platform/runtime/migrate.ts");

  const stopServer = await provideTestServer();
  const template = await scratchDatabase();
  const teardown = async (): Promise<void> => {
    await template.remove();
    await stopServer();
  };
  const ctx = createContext({
    databaseUrl: template.url,
    url: "",
    secret: "unused",
    logLevel: "error",
    outboxUrls: [],
  });
  await migrate(ctx)
    .finally(() => closeContext(ctx))
    .catch(async (error: unknown) => {
      await teardown();
      throw error;
    });
  project.provide("templateDatabaseUrl", template.url);
  return teardown;
}
