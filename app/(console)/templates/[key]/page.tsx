"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Loaded } from "#app/_ui/states.tsx";
import { TemplateEditor } from "./template-editor.tsx";

export default function TemplatePage(): ReactNode {
  const { key } = useParams<{ key: string }>();
  const template = useQuery(trpc.templates.get.queryOptions({ key }, { gcTime: 0 }));
  return (
    <Loaded query={template} page>
      {(loaded) => <TemplateEditor key={key} template={loaded} />}
    </Loaded>
  );
}
