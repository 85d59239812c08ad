import { Download } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { type Document, endpointsOf, follow } from "#server/platform/text/openapi.ts";
import { Badge } from "../_ui/badge.tsx";
import { Button } from "../_ui/button.tsx";
import { Card } from "../_ui/card.tsx";
import { CodeBlock } from "../_ui/copy.tsx";
import { Examples } from "./examples.tsx";
import { Inline, Prose } from "./prose.tsx";

export function Introduction({ document }: { document: Document }): ReactNode {
  const [first] = endpointsOf(document);
  return (
    <div className="grid gap-x-12 gap-y-8 xl:grid-cols-[minmax(0,1fr)_minmax(0,28rem)]">
      <div className="min-w-0">
        <h1 className="flex items-center gap-3 text-2xl font-semibold tracking-tight">
          The Belfry API <Badge>{document.info.version}</Badge>
        </h1>
        <Prose text={document.info.description} />
        <dl className="mt-4 divide-y rounded-xl border">
          {Object.entries(first?.responses ?? {}).map(
            ([status, answer]) =>
              "$ref" in answer && (
                <div key={status} className="flex gap-4 px-4 py-2.5 leading-6">
                  <dt className="font-mono font-medium">{status}</dt>
                  <dd className="min-w-0 text-muted">
                    <Inline text={follow(document.components.responses, answer).description} />
                  </dd>
                </div>
              ),
          )}
        </dl>
      </div>
      <div className="flex min-w-0 flex-col gap-5">
        <Card title="Address">
          <CodeBlock label="The API's address" code={document.servers[0]?.url ?? ""} />
          <div className="flex flex-wrap gap-2">
            <Button asChild icon={Download}>
              <a href="/api/v1/openapi.json" download>
                OpenAPI 3.1
              </a>
            </Button>
            <Button asChild>
              <Link href="/keys" prefetch={false}>
                Get a key
              </Link>
            </Button>
          </div>
        </Card>
        {first && (
          <Card title={first.summary}>
            <Examples document={document} endpoint={first} />
          </Card>
        )}
      </div>
    </div>
  );
}
