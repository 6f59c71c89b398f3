import { describePlace, type Place } from '../../model/document.js';
import { RULE } from '../../model/rule-kinds.js';
import { notFound, type Refusal } from '../../platform/http/problem.js';
import type { DocumentReader } from '../changes/documents.js';
import { didYouMean } from '../environments/catalog.js';

export async function noSuchRule(documents: DocumentReader, place: Place): Promise<Refusal> {
  const keys = (await documents.all(RULE, { services: [place.service] })).map(({ key }) => key);
  return notFound(`There is no rule for ${describePlace(place)} in ${documents.env}${didYouMean(place.key, keys)}`);
}
