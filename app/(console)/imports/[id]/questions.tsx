import type { ReactNode } from "react";
import { Button } from "#app/_ui/button.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import type { Answer, Question } from "#server/audience/imports/columns/questions.ts";
import type { Choices, Preview } from "./types.ts";

export type Given = Answer & Pick<Question, "message">;

/** What has to be settled first. Nobody is turned away for want of a country that was never asked for. */
export function questionsOf({ questions, sample: { nationalPhone } }: Preview): Question[] {
  if (!nationalPhone) return questions;
  const message = `Some phone numbers, such as ${nationalPhone}, have no country code. Choose the “Country of phone numbers” below. If they are from several countries, import their column as an attribute.`;
  return [...questions, { message, answers: [] }];
}

/** Whether a question that the import stopped with needs no notice of its own: it is settled, or the preview asks it too. */
export function isAnswered({ answers }: Question, choices: Choices, preview: Preview | undefined): boolean {
  const options = Object.keys(answers[0]?.options ?? {}) as (keyof Choices)[];
  // Only these are looked for beyond the rows of the preview.
  const late = options.find((name) => ["encoding", "quotes", "ids"].includes(name));
  if (!late || choices[late]) return true;
  return preview?.questions.some((asked) => asked.answers[0]?.options[late]) ?? false;
}

interface Props {
  questions: Question[];
  /** The last answer is still being applied, and these may be about to go. */
  busy: boolean;
  onAnswer: (given: Given) => void;
}

export function Questions({ questions, busy, onAnswer }: Props): ReactNode {
  return questions.map((question) => (
    <Notice key={question.message} tone={question.answers.length > 0 ? "warn" : "bad"} role="alert">
      {question.message}
      {question.answers.length > 0 && (
        <div className="mt-2.5 mb-1 flex flex-wrap gap-2">
          {question.answers.map((answer) => (
            <Button
              key={answer.label}
              disabled={busy}
              className="h-auto min-h-8 max-w-full py-1 text-left whitespace-normal"
              onClick={() => onAnswer({ message: question.message, ...answer })}
            >
              {answer.label}
            </Button>
          ))}
        </div>
      )}
    </Notice>
  ));
}

/** The answers so far, each of which can be taken back. */
export function Answered({
  answers,
  onUndo,
}: {
  answers: Given[];
  onUndo: (given: Given) => void;
}): ReactNode {
  return answers.map((given) => (
    <Notice
      key={given.message}
      tone="neutral"
      title={`Your answer: ${given.label}`}
      action={<Button onClick={() => onUndo(given)}>Change the answer</Button>}
    >
      <span className="text-muted">{given.message}</span>
    </Notice>
  ));
}
