import { useState } from "react";
import { withOptions } from "#server/audience/imports/columns/questions.ts";
import type { Given } from "./questions.tsx";
import type { Choices } from "./types.ts";

interface Chosen {
  /** All that the user has said, with the latest word on each thing. */
  choices: Choices;
  /** Those of their steps that answered a question. */
  answers: Given[];
  choose: (options: Choices) => void;
  answer: (given: Given) => void;
  undo: (given: Given) => void;
}

export function useChoices(): Chosen {
  const [steps, setSteps] = useState<(Given | Pick<Given, "options">)[]>([]);
  const take = (step: (typeof steps)[number]): void => {
    // A field may overrule an answer, and another sheet has other columns.
    const overruled = ({ options }: typeof step): boolean =>
      options.columns ? "sheet" in step.options : Object.keys(options).every((name) => name in step.options);
    setSteps([...steps.filter((earlier) => !overruled(earlier)), step]);
  };
  return {
    choices: steps.reduce<Choices>((all, { options }) => withOptions(all, options), {}),
    answers: steps.filter((step) => "message" in step),
    choose: (options) => take({ options }),
    answer: take,
    undo: (given) => setSteps(steps.filter((step) => step !== given)),
  };
}
