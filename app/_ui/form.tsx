"use client";

import { createContext, type ReactNode, use, useEffect, useId, useRef, useState } from "react";
import { type FieldError, type FieldValues, get, type UseFormReturn } from "react-hook-form";
import { type Failure, failureOf, refresh } from "./api.ts";
import { Button, type ButtonProps } from "./button.tsx";
import { cn } from "./cn.ts";
import { HotkeyHint } from "./hotkey-hint.tsx";
import { FieldContext } from "./inputs.tsx";
import { Notice } from "./notice.tsx";
import { problemsInWords } from "./problem-words.ts";
import { unreadableIn } from "./unreadable.ts";
import { useHotkey } from "./use-hotkey.ts";
import { useHydrated } from "./use-hydrated.ts";

interface FormState {
  submitting: boolean;
  errorFor(name: string): string | undefined;
  /** What the server said of this field was about a value that is gone. */
  onEdit(name: string): void;
  /** What is wrong with each control that could not be read, by its id. */
  unreadable: Map<string, string>;
  /** The names of the fields on screen. */
  shown: Set<string>;
}

const FormContext = createContext<FormState | undefined>(undefined);

function isWithin(path: string, name: string): boolean {
  return path === name || path.startsWith(`${name}.`);
}

/** What the server said that no field on screen shows. */
function unplaced(failure: Failure, shown: Set<string>): string {
  if (failure.details.length === 0) return failure.message;
  return problemsInWords(
    failure.details.filter(({ field }) => ![...shown].some((name) => isWithin(field, name))),
  );
}

interface FormProps<Values extends FieldValues, Parsed> {
  /** Leave it out if you keep the values yourself. */
  form?: UseFormReturn<Values, unknown, Parsed>;
  /** What it throws is shown beside the `Field` of that name, or else above the form. */
  onSubmit: (values: Parsed) => Promise<unknown>;
  id?: string;
  className?: string;
  children: ReactNode;
}

export function Form<Values extends FieldValues, Parsed = Values>({
  form,
  onSubmit,
  id,
  className,
  children,
}: FormProps<Values, Parsed>): ReactNode {
  const element = useRef<HTMLFormElement>(null);
  const [shown] = useState(() => new Set<string>());
  const [submitting, setSubmitting] = useState(false);
  const [failure, setFailure] = useState<Failure>();
  const [editedSince, setEditedSince] = useState<string[]>([]);
  const [unreadable, setUnreadable] = useState(() => new Map<string, string>());
  const errors = form?.formState.errors;

  useEffect(() => {
    if (failure) element.current?.querySelector<HTMLElement>("[aria-invalid=true], [role=alert]")?.focus();
  }, [failure]);

  /** Marks each control that cannot be read, and goes to the first. Nothing is sent while there is one. */
  function isReadable(): boolean {
    const found = element.current ? [...unreadableIn(element.current)] : [];
    setUnreadable(new Map(found.map(([{ id }, why]) => [id, why])));
    found[0]?.[0].focus();
    return found.length === 0;
  }

  async function submit(): Promise<void> {
    setFailure(undefined);
    setEditedSince([]);
    if (!isReadable()) {
      // The other fields show their mistakes at the same time.
      await form?.trigger();
      return;
    }
    setSubmitting(true);
    try {
      await (form ? form.handleSubmit(onSubmit)() : onSubmit(undefined as Parsed));
      refresh();
    } catch (error) {
      setFailure(failureOf(error));
    } finally {
      setSubmitting(false);
    }
  }

  const errorFor = (name: string): string | undefined =>
    get<typeof errors, FieldError | undefined>(errors, name)?.message ??
    (editedSince.includes(name)
      ? undefined
      : failure?.details.find(({ field }) => isWithin(field, name))?.message);
  const onEdit = (name: string): void => {
    if (failure && !editedSince.includes(name)) setEditedSince([...editedSince, name]);
  };
  const general = failure && unplaced(failure, shown);

  return (
    <form
      ref={element}
      id={id}
      // Before the page's script has loaded, a GET would put what was typed in the address.
      method="post"
      noValidate
      className={cn("flex flex-col gap-4", className)}
      onChange={({ target: { id: edited } }) => {
        if (unreadable.has(edited))
          setUnreadable(new Map([...unreadable].filter(([other]) => other !== edited)));
      }}
      onSubmit={(event) => {
        event.preventDefault();
        // React passes a dialog's events up to a form that the dialog is rendered in.
        event.stopPropagation();
        if (!submitting) void submit();
      }}
    >
      {general && (
        <Notice tone="bad" role="alert" tabIndex={-1} className="outline-none">
          {general}
        </Notice>
      )}
      <FormContext value={{ submitting, errorFor, onEdit, unreadable, shown }}>{children}</FormContext>
    </form>
  );
}

interface FieldProps {
  label: ReactNode;
  /** The field's path in the operation's input, which ties the server's errors to it. */
  name?: string;
  hint?: ReactNode;
  error?: string;
  optional?: boolean;
  hideLabel?: boolean;
  className?: string;
  children: ReactNode;
}

/** Labels the one control inside it, and ties its hint and error to it. */
export function Field({
  label,
  name,
  hint,
  optional,
  hideLabel,
  className,
  ...props
}: FieldProps): ReactNode {
  const id = useId();
  const form = use(FormContext);
  const shown = form?.shown;
  useEffect(() => {
    if (name === undefined) return undefined;
    shown?.add(name);
    return () => void shown?.delete(name);
  }, [shown, name]);

  const error =
    form?.unreadable.get(id) ?? props.error ?? (name === undefined ? undefined : form?.errorFor(name));
  const note = error ?? hint;
  const control = { id, "aria-invalid": Boolean(error), "aria-describedby": note ? `${id}-note` : undefined };
  return (
    <div
      className={cn("flex min-w-0 flex-col gap-1.5", className)}
      onChange={() => name !== undefined && form?.onEdit(name)}
    >
      <div className={cn("flex items-baseline justify-between gap-2", hideLabel && "sr-only")}>
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        {optional && <span className="text-xs text-muted">Optional</span>}
      </div>
      <FieldContext value={control}>{props.children}</FieldContext>
      {note && (
        <p id={`${id}-note`} className={cn("text-xs", error ? "text-bad" : "text-muted")}>
          {note}
        </p>
      )}
    </div>
  );
}

/** With `hotkey`, Ctrl-S presses it, and it says so. */
export function SubmitButton({
  hotkey = false,
  disabled,
  children,
  ...props
}: ButtonProps & { hotkey?: boolean }): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  useHotkey("mod+s", () => button.current?.click(), hotkey);
  // Until then the browser would submit the form itself, and the page would come back empty.
  const hydrated = useHydrated();
  return (
    <Button
      ref={button}
      type="submit"
      variant="primary"
      disabled={disabled || !hydrated}
      loading={use(FormContext)?.submitting}
      {...props}
    >
      {children}
      {hotkey && <HotkeyHint letter="S" />}
    </Button>
  );
}

export function FormActions({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap items-center justify-end gap-2 pt-1">{children}</div>;
}
