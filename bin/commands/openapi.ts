import { Command } from "commander";

export const openApiCommand = new Command("openapi")
  .description("print the REST API's OpenAPI document")
  .option("--url <url>", "the installation's address, for the document's `servers`", "http://localhost:3000")
  .action(async ({ url }: { url: string }) => {
    const { openApiDocument } = await import("#server/api/openapi/document.ts");
    console.log(JSON.stringify(openApiDocument(url), null, 2));
  });
