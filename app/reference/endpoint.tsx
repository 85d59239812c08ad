import type { ReactNode } from "react";
import {
  type Document,
  follow,
  json,
  type Listed,
  type Schema,
  successOf,
} from "#server/platform/text/openapi.ts";
import { Badge } from "../_ui/badge.tsx";
import { Card, Facts } from "../_ui/card.tsx";
import { Code, CopyButton } from "../_ui/copy.tsx";
import { Examples } from "./examples.tsx";
import { Fields } from "./fields.tsx";
import { Method } from "./method.tsx";
import { Prose } from "./prose.tsx";

function Part({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section>
      <h2 className="flex items-center gap-2.5 border-b pb-2.5 text-base font-semibold">{title}</h2>
      {children}
    </section>
  );
}

function FileTypes({ types }: { types: string[] }): ReactNode {
  return <Prose text={`A file, as ${types.map((type) => `\`${type}\``).join(" or ")}.`} />;
}

export function EndpointView({ document, endpoint }: { document: Document; endpoint: Listed }): ReactNode {
  const { method, path, summary, description, tags, security, requestBody } = endpoint;
  const components = document.components.schemas;
  const [status, success] = successOf(endpoint);
  const [body, answer] = [requestBody?.content[json], success.content?.[json]];
  const parameters = endpoint.parameters.map((parameter) =>
    follow(document.components.parameters, parameter),
  );

  function parametersIn(place: string, title: string): ReactNode {
    const here = parameters.filter((parameter) => parameter.in === place);
    const schema: Schema = {
      properties: Object.fromEntries(
        here.map((field) => [field.name, { ...field.schema, description: field.description }]),
      ),
      required: here.flatMap(({ name, required }) => (required ? name : [])),
    };
    return (
      here.length > 0 && (
        <Part title={title}>
          <Fields components={components} schema={schema} side="request" />
        </Part>
      )
    );
  }

  return (
    <article className="grid items-start gap-x-12 gap-y-8 xl:grid-cols-[minmax(0,1fr)_minmax(0,28rem)] xl:grid-rows-[auto_1fr]">
      <header className="min-w-0">
        <p className="font-medium text-accent">{tags[0]}</p>
        <h1 className="mt-1 text-2xl font-semibold tracking-tight">{summary}</h1>
        <div className="my-4 flex items-center gap-2.5 rounded-lg border bg-subtle py-1.5 pr-1.5 pl-2">
          <Method method={method} className="px-2 text-xs/6" />
          <span className="min-w-0 flex-1 font-mono wrap-anywhere">
            <span className="text-muted">/api/v1</span>
            {path}
          </span>
          <CopyButton label="Copy the address" text={`${document.servers[0]?.url}${path}`} />
        </div>
        {description && <Prose text={description} />}
      </header>
      <Card className="xl:sticky xl:top-6 xl:row-span-2">
        <Examples document={document} endpoint={endpoint} />
        <Facts
          items={{
            Scope: <Code>{security[0]?.apiKey[0] ?? "any"}</Code>,
            Errors: (
              <a href="#introduction" className="link">
                Statuses and codes
              </a>
            ),
          }}
        />
      </Card>
      <div className="flex min-w-0 flex-col gap-8">
        {parametersIn("path", "Path")}
        {parametersIn("query", "Query")}
        {requestBody && (
          <Part title="Body">
            {body ? (
              <Fields components={components} schema={body.schema} side="request" />
            ) : (
              <FileTypes types={Object.keys(requestBody.content)} />
            )}
          </Part>
        )}
        {parametersIn("header", "Headers")}
        <Part
          title={
            <>
              Answer <Badge tone="good">{status}</Badge>
            </>
          }
        >
          {answer ? (
            <Fields components={components} schema={answer.schema} side="answer" />
          ) : success.content ? (
            <FileTypes types={Object.keys(success.content)} />
          ) : (
            <Prose text={success.description} />
          )}
        </Part>
      </div>
    </article>
  );
}
