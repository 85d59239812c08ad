"use client";

import { useMutation } from "@tanstack/react-query";
import { EyeOff, Moon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button, IconButton } from "#app/_ui/button.tsx";
import { CodeBlock } from "#app/_ui/copy.tsx";
import { plural } from "#app/_ui/format.ts";
import { Segmented } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { MessagePreview } from "#app/_ui/previews.tsx";
import { EmptyState, Skeleton } from "#app/_ui/states.tsx";
import { sampleDigestSize } from "#server/content/definition/timing.ts";
import type { Content } from "#server/channels/registry.ts";
import { displayName } from "../../_audience/people.ts";
import { useEditor } from "../_editor/context.ts";
import { ProblemList } from "../_editor/problem-list.tsx";
import { isError } from "../_editor/problems.ts";
import { languageName } from "../languages.ts";
import { deviceWidths, LiveEmail } from "./live-email.tsx";
import { PersonPicker } from "./person-picker.tsx";
import { SampleData } from "./sample-data.tsx";
import type { Person, Preview, Rendered } from "./use-preview.ts";

const looks = [
  { value: "desktop", label: "Desktop" },
  { value: "phone", label: "Phone" },
  { value: "text", label: "Text" },
] as const;
type Look = (typeof looks)[number]["value"];

const digestSizes = [1, sampleDigestSize, 25].map((size) => ({
  value: `${size}`,
  label: plural(size, "send"),
}));

const panel = "flex min-h-0 flex-col overflow-clip rounded-xl border shadow-card";

function Email({ email, look, dark }: { email: Content["email"]; look: Look; dark: boolean }): ReactNode {
  return (
    <>
      <div className="border-b px-3.5 py-2.5 wrap-anywhere">
        <p dir="auto" className="font-semibold">
          {email.subject || <span className="font-normal text-muted">No subject yet</span>}
        </p>
        <p className="text-xs text-muted">
          From {email.from ?? "your provider’s sender"}
          {email.replyTo && `, replies to ${email.replyTo}`}
        </p>
      </div>
      {look === "text" ? (
        <CodeBlock label="Plain text" code={email.text} className="max-h-160 rounded-none border-0" />
      ) : (
        <LiveEmail
          email={email}
          device={look}
          dark={dark}
          className="h-[max(28rem,100dvh-10.5rem)] min-h-0"
        />
      )}
    </>
  );
}

function SmsSize({ size }: { size: NonNullable<Rendered["smsSize"]> }): ReactNode {
  const { segments, characters, encoding, nonGsmCharacters } = size;
  return (
    <div className="flex flex-col items-center gap-2 border-t p-3.5 text-center">
      <p className="flex flex-wrap justify-center gap-1.5">
        <Badge tone={segments > 1 ? "warn" : "good"}>{plural(segments, "segment")}</Badge>
        <Badge>{plural(characters, "character")}</Badge>
        <Badge>{encoding}</Badge>
      </p>
      <p className="text-xs text-balance text-muted">
        Carriers charge for each segment.{" "}
        {encoding === "GSM-7" ? (
          "One holds 160 characters, or 153 when there are several."
        ) : (
          <>
            One holds only 70 characters, not 160, because of{" "}
            <bdi className="text-ink">{nonGsmCharacters.slice(0, 8).join(" ")}</bdi>
          </>
        )}
      </p>
    </div>
  );
}

interface PreviewPaneProps {
  preview: Preview;
  person: Person | undefined;
  onPerson: (person: Person | undefined) => void;
  sends: number;
  onSends: (sends: number) => void;
}

export function PreviewPane({
  preview: { rendered, failure, busy },
  person,
  onPerson,
  sends,
  onSends,
}: PreviewPaneProps): ReactNode {
  const { definition, channel, locale, goTo, problems } = useEditor();
  const [look, setLook] = useState<Look>(() => (innerWidth < deviceWidths.desktop ? "phone" : "desktop"));
  const [dark, setDark] = useState(false);
  const [showsData, setShowsData] = useState(false);
  const openTheirLocale = useMutation({
    mutationFn: (to: string) => api.templates.previewDefinition.mutate({ definition, to }),
    onSuccess: ({ locales }) => goTo({ locale: locales[channel] ?? locale }),
    onError: () => undefined,
  });
  const content = rendered?.[channel];
  const error = failure ?? rendered?.errors[channel];
  const theirs = rendered?.theirs;

  const start = `content.${rendered?.locales[channel] ?? locale}.${channel}.`;
  const mistakes = problems.filter(
    (problem) => isError(problem) && (failure ?? problem.field.startsWith(start)),
  );

  function shown(): ReactNode {
    if (error && mistakes.length > 0) {
      return (
        <div className="px-4 pb-4">
          <EmptyState icon={EyeOff} manual={false} title="The preview is back once this is fixed" />
          <ProblemList problems={mistakes} />
        </div>
      );
    }
    if (error) {
      const needsData = /\bdata\./.test(error) && !showsData;
      return (
        <EmptyState
          icon={EyeOff}
          manual={false}
          title="This message would not be sent"
          action={needsData && <Button onClick={() => setShowsData(true)}>Fill in sample data</Button>}
        >
          {error}
        </EmptyState>
      );
    }
    if (!rendered) return <Skeleton className="h-96 rounded-none" />;
    if (!content)
      return <EmptyState icon={EyeOff} manual={false} title="Nothing to preview on this channel" />;
    if (channel === "email") return <Email email={content as Content["email"]} look={look} dark={dark} />;
    return (
      <>
        <div className={channel === "inApp" ? "bg-subtle px-4 py-10" : "bg-subtle px-4 pt-8"}>
          <MessagePreview channel={channel} content={content} to={person?.phone} />
        </div>
        {channel === "sms" && rendered.smsSize && <SmsSize size={rendered.smsSize} />}
      </>
    );
  }

  return (
    <section
      aria-label="Preview"
      aria-busy={busy}
      className="top-3 flex min-w-0 flex-col gap-3 xl:sticky xl:max-h-[calc(100dvh-1.5rem)]"
    >
      <div className="flex flex-wrap items-center justify-between gap-2">
        <div className="flex min-w-0 gap-1">
          <PersonPicker
            label="Preview as"
            nobody="a sample"
            person={person}
            onChange={(chosen) => {
              onPerson(chosen);
              if (chosen) openTheirLocale.mutate(chosen.id);
            }}
          />
          <Button
            variant="ghost"
            aria-label="Sample data"
            aria-pressed={showsData}
            className="px-2"
            onClick={() => setShowsData(!showsData)}
          >
            Data
          </Button>
        </div>
        {channel === "email" && (
          <div className="flex gap-1">
            <Segmented label="Preview on" options={looks} value={look} onChange={setLook} />
            <IconButton
              icon={Moon}
              label="Preview in dark mode"
              aria-pressed={dark}
              onClick={() => setDark(!dark)}
            />
          </div>
        )}
      </div>
      {definition.digest && (
        <div className="flex items-center gap-2 text-xs text-muted">
          <span aria-hidden>A digest of</span>
          <Segmented
            label="Sends in the digest"
            options={digestSizes}
            value={`${sends}`}
            onChange={(size) => onSends(Number(size))}
          />
        </div>
      )}
      {showsData && <SampleData />}
      {person && theirs && theirs !== locale && (
        <Notice tone="neutral">
          {displayName(person)} gets this in {languageName(theirs)}.
        </Notice>
      )}
      <div className={panel}>{shown()}</div>
    </section>
  );
}
