"use client";

import { useQuery } from "@tanstack/react-query";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { type ReactNode, useMemo, useState } from "react";
import { get } from "react-hook-form";
import { trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { CopyId } from "#app/_ui/copy.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { Tabs } from "#app/_ui/tabs.tsx";
import { useUnsavedGuard } from "#app/_ui/use-unsaved-guard.ts";
import { sampleDigestSize } from "#server/content/definition/timing.ts";
import { channels } from "#server/channels/registry.ts";
import type { Problem } from "#server/content/definition/definition.ts";
import { PreviewPane } from "../_preview/preview-pane.tsx";
import { type Person, usePreview } from "../_preview/use-preview.ts";
import { CodeView } from "../_views/code-view.tsx";
import { LanguagesView } from "../_views/languages-view.tsx";
import { SettingsView } from "../_views/settings-view.tsx";
import { TimingView } from "../_views/timing-view.tsx";
import { VersionsView } from "../_views/versions-view.tsx";
import { channelsIn } from "../content.ts";
import { TemplateStatus } from "../status.tsx";
import { Actions } from "./actions.tsx";
import { ContentView } from "./content-view.tsx";
import { type Editor, EditorContext, views } from "../_editor/context.ts";
import { feltGapsOf } from "../_editor/coverage.ts";
import { Notices } from "./notices.tsx";
import { describeField } from "../_editor/problems.ts";
import { type Template, useDraft } from "../_editor/use-draft.ts";
import { useUndoKeys } from "./use-undo-keys.ts";

const placeParsers = {
  view: parseAsStringLiteral(views).withDefault("content"),
  channel: parseAsStringLiteral(channels),
  locale: parseAsString,
};

export function TemplateEditor({ template }: { template: Template }): ReactNode {
  const draft = useDraft(template, describeField);
  const { definition } = draft;
  const coverage = useQuery(trpc.templates.coverage.queryOptions({ key: template.key })).data;
  const [place, setPlace] = useQueryStates(placeParsers);
  const [sought, seek] = useState<Problem>();
  const [showsBlanks, setShowsBlanks] = useState(false);
  const [person, setPerson] = useState<Person>();
  const [sends, setSends] = useState(sampleDigestSize);

  const written = Object.keys(definition.content);
  const among = (...tags: (string | null | undefined)[]): string =>
    tags.find((tag) => tag && written.includes(tag)) ?? written[0] ?? "en";
  const defaultLocale = among(definition.defaultLocale, coverage?.defaultLocale);
  const locale = among(place.locale, defaultLocale);
  const channel = place.channel ?? channelsIn(definition)[0] ?? "email";
  const preview = usePreview({ definition, locale, channel, sends, to: person?.id });

  // A field that is still to be filled in is no mistake, until publishing has pointed one out.
  const problems = useMemo(
    () => preview.problems.filter(({ field }) => showsBlanks || get(definition, field) !== ""),
    [preview.problems, definition, showsBlanks],
  );
  if (sought && !showsBlanks) setShowsBlanks(true);

  const editor: Editor = {
    ...draft,
    template,
    readOnly: template.readOnly !== null,
    view: place.view,
    channel,
    locale,
    defaultLocale,
    coverage,
    problems,
    goTo: (wanted) => void setPlace(wanted),
    sought,
    seek,
  };
  useUnsavedGuard(draft.dirty);
  useUndoKeys(draft);
  const lacking = new Set(feltGapsOf(editor).map((gap) => gap.locale)).size;
  const previewPane = (
    <PreviewPane preview={preview} person={person} onPerson={setPerson} sends={sends} onSends={setSends} />
  );

  return (
    <EditorContext value={editor}>
      <Page
        wide
        title={definition.name || template.key}
        back={{ href: "/templates", label: "Templates" }}
        badge={
          <>
            <TemplateStatus template={template} />
            <CopyId value={template.key} />
          </>
        }
        actions={<Actions />}
      >
        <Notices />
        <Tabs
          label="Template"
          className="-mt-2"
          value={place.view}
          onChange={(view) => editor.goTo({ view })}
          tabs={[
            {
              value: "content",
              label: "Content",
              content: (
                <div className="grid items-start gap-6 xl:grid-cols-2">
                  <ContentView />
                  {previewPane}
                </div>
              ),
            },
            {
              value: "languages",
              label: <>Languages {lacking > 0 && <Badge tone="warn">{lacking} to check</Badge>}</>,
              content: <LanguagesView />,
            },
            {
              value: "timing",
              label: "Digest and escalation",
              content: <TimingView preview={previewPane} />,
            },
            { value: "settings", label: "Settings", content: <SettingsView /> },
            { value: "versions", label: "Versions", content: <VersionsView /> },
            { value: "code", label: "Send from code", content: <CodeView person={person} /> },
          ]}
        />
      </Page>
    </EditorContext>
  );
}
