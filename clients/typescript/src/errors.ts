import type { Schemas } from "./types.js";

interface Particulars {
  status?: number;
  requestId?: string;
  retryAfter?: number;
  rejected?: Schemas["Rejection"][];
  cause?: unknown;
}

/** The service refused a call, or gave no usable answer in time. */
export class EigenlinkError extends Error {
  override name = "EigenlinkError";
  /** The cause, in the service's words if it gave any. */
  readonly detail: string;
  /** The HTTP status, unless no answer came. */
  readonly status?: number;
  /** What to look for in the service's log. */
  readonly requestId?: string;
  /** Seconds that the service asked the caller to wait. */
  readonly retryAfter?: number;
  /** For `record` and `putItems`, the rows known to be stored before the failure. */
  accepted = 0;
  /** The rows that were refused, by their index among all that were given. */
  rejected: Schemas["Rejection"][];

  constructor(detail: string, more: Particulars = {}) {
    super(more.status ? `${detail} (HTTP ${more.status})` : detail, more);
    this.detail = detail;
    this.status = more.status;
    this.requestId = more.requestId;
    this.retryAfter = more.retryAfter;
    this.rejected = more.rejected ?? [];
  }
}
