"use client";

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "#app/_ui/button.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { channelIcons, channelNames } from "#app/_ui/vocabulary.tsx";
import { blankContent, type ChannelContent, withContent } from "../content.ts";
import { languageName } from "../languages.ts";
import { useEditor } from "../_editor/context.ts";
import { EmailForm } from "./email-form.tsx";
import { LiquidField } from "../_editor/liquid-field.tsx";

function SmsForm({ sms }: { sms: ChannelContent<"sms"> }): ReactNode {
  const { locale, edit } = useEditor();
  const field = `content.${locale}.sms.body`;
  return (
    <LiquidField
      label="Message"
      rows={6}
      field={field}
      value={sms.body}
      onChange={(body) => edit((definition) => withContent(definition, locale, "sms", { body }), field)}
    />
  );
}

type Notice = ChannelContent<"push" | "inApp">;

function NoticeForm({ channel, notice }: { channel: "push" | "inApp"; notice: Notice }): ReactNode {
  const { locale, edit } = useEditor();
  function bind(name: keyof Notice): { field: string; value?: string; onChange: (text: string) => void } {
    const field = `content.${locale}.${channel}.${name}`;
    function onChange(text: string): void {
      const changed = { ...notice, [name]: name === "url" ? text || undefined : text };
      edit((definition) => withContent(definition, locale, channel, changed), field);
    }
    return { field, value: notice[name], onChange };
  }
  return (
    <>
      <LiquidField label="Title" {...bind("title")} />
      <LiquidField label="Message" rows={4} {...bind("body")} />
      <LiquidField label="Link" optional technical hint="What a tap opens." {...bind("url")} />
    </>
  );
}

function Unwritten(): ReactNode {
  const { definition, channel, locale, defaultLocale, edit, readOnly } = useEditor();
  const from = [defaultLocale, ...Object.keys(definition.content)].find(
    (tag) => definition.content[tag]?.[channel],
  );
  const name = channelNames[channel];

  function start(): void {
    const content = from ? structuredClone(definition.content[from]?.[channel]) : blankContent(channel);
    edit((current) => withContent(current, locale, channel, content));
  }

  return (
    <div className="rounded-xl border border-dashed border-line-strong">
      <EmptyState
        icon={channelIcons[channel]}
        manual={false}
        title={
          from ? `${name} is not written in ${languageName(locale)}` : `${name} is not part of this template`
        }
        action={
          !readOnly && (
            <Button icon={Plus} onClick={start}>
              {from ? `Start from ${languageName(from)}` : `Add ${name}`}
            </Button>
          )
        }
      >
        {from
          ? "Until it is, these people get another language, as the preview shows."
          : "Once it is added and published, every send of this template goes out on this channel too."}
      </EmptyState>
    </div>
  );
}

/** The fields of the open channel, in the open locale. */
export function ChannelForm(): ReactNode {
  const { definition, channel, locale } = useEditor();
  const content = definition.content[locale] ?? {};
  if (channel === "email") return content.email ? <EmailForm email={content.email} /> : <Unwritten />;
  if (channel === "sms") return content.sms ? <SmsForm sms={content.sms} /> : <Unwritten />;
  const notice = content[channel];
  return notice ? <NoticeForm channel={channel} notice={notice} /> : <Unwritten />;
}
