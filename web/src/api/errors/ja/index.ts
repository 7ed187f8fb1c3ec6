import type { ApiError, ErrorDetails } from "../../types";
import { accessErrors } from "./access";
import { CODE_SUMMARIES } from "./codes";
import { commandErrors } from "./command";
import { hostErrors } from "./host";
import { inputErrors } from "./input";
import { jobErrors } from "./job";
import { landErrors } from "./land";
import { launchErrors } from "./launch";
import { repositoryErrors } from "./repository";
import { requestErrors } from "./request";
import { teardownErrors } from "./teardown";
import type { DescribeCause, Translations } from "./translations";

const TRANSLATIONS: Translations<ErrorDetails> = {
  ...accessErrors,
  ...commandErrors,
  ...hostErrors,
  ...inputErrors,
  ...jobErrors,
  ...landErrors,
  ...launchErrors,
  ...repositoryErrors,
  ...requestErrors,
  ...teardownErrors,
};

type Translate = (details: ErrorDetails, describe: DescribeCause) => string;

/** An error of a kind that this page does not know, such as a newer host's, gets a summary and its English message. */
export function translateError({ code, details, message }: ApiError): string {
  const translate = details && (TRANSLATIONS[details.kind] as Translate | undefined);
  return translate ? translate(details, translateError).trim() : `${CODE_SUMMARIES[code]}\n${message}`;
}
