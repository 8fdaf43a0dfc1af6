import type { Code, PolicySettings, Spec, Values } from "./generated.js";

export type { Code, PolicySettings, Spec, Values };

/** A stretch of the text. Lines count from 1, and columns in Unicode code points from 1. */
export interface Place {
  line: number;
  column: number;
  endLine: number;
  /** Just after the last character. */
  endColumn: number;
}

/** One fault or warning. */
export interface Diagnostic extends Partial<Place> {
  severity: "error" | "warning";
  code: Code;
  /** Such as `spec.daemon.statusPollPeriodSeconds`. Empty when no field is to blame. */
  path: string;
  message: string;
  /** The fix. */
  help: string | null;
  file?: string;
  /** The text to put in this place, if the fix is certain. */
  replacement?: string;
  /** In Helm's output, the template that its `# Source:` comment names. */
  template?: string;
  /** Another place that is part of the fault, such as the first of two configurations. */
  related?: Place & { file: string };
}

/** The result of `check`. */
export interface Report {
  /** Whether no error was found. */
  valid: boolean;
  /** The configurations that have no fault of their own. */
  configs: { name: string; file: string; spec: Spec }[];
  diagnostics: Diagnostic[];
  /** What was read, and what was passed over. */
  summary: {
    checkedFiles: number;
    skippedFiles: number;
    skippedObjects: number;
    /** The first ten kinds among those objects. */
    skippedKinds: string[];
    /** Whether a CRD has CEL rules, which a check does not run. */
    skippedCel: boolean;
  };
}

/** One settled value, and where it came from. */
export interface Setting<T> {
  value: T;
  source: "flag" | "resource" | "default";
}

/** The result of `resolve`. */
export interface Resolved {
  config: { name: string; uid: string | null; generation: number | null } | null;
  /** Empty if there is an error, which never turns into defaults. */
  settings: { [Name in keyof Values]?: Setting<Values[Name]> };
  diagnostics: Diagnostic[];
}

/**
 * Checks YAML or JSON manifests as `bootc-config check` does.
 * @param settings The policy's settings, or the text of a file that holds them.
 */
export function check(text: string, settings?: PolicySettings | string | null): Report;

/**
 * Shows what the workloads would run with, as `bootc-config resolve --file` does.
 * @param flags The workload's command line, without its name. It beats the flags of the workloads in `text`.
 */
export function resolve(text: string, flags?: readonly string[] | null): Resolved;

/** The JSON Schema of a manifest. */
export function schema(): Record<string, unknown>;
