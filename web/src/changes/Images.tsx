import { useEffect, useState } from "preact/hooks";
import { callApi } from "../api/http";
import type { ChangedFile, SessionId, Side } from "../api/types";
import { messages } from "./messages";

/** Excludes SVG: it is text, and as a same-origin document it could run scripts. */
export const IMAGE_TYPES = new Map(
  ["png", "jpg", "jpeg", "gif", "webp", "avif", "bmp", "ico"].map((extension) => [extension, `image/${extension}`]),
);

interface Props {
  id: SessionId;
  file: ChangedFile;
  type: string;
}

export function Images(props: Props) {
  const { status } = props.file;
  return (
    <div class="changes-images">
      {status !== "added" && <ImageSide {...props} side="old" />}
      {status !== "deleted" && <ImageSide {...props} side="new" />}
    </div>
  );
}

function ImageSide({ id, file, type, side }: Props & { side: Side }) {
  const [url, setUrl] = useState<string | null>();
  const [dimensionsText, setDimensionsText] = useState("");
  useEffect(() => {
    // An `img` cannot send the token.
    const urlPromise = callApi("GET /sessions/{id}/changes/content", { id, query: { key: file.key, side } })
      .then((content) => URL.createObjectURL(new Blob([content], { type })))
      .catch(() => null);
    urlPromise.then(setUrl);
    return () => void urlPromise.then((url) => url && URL.revokeObjectURL(url));
  }, [file.revision]);
  return (
    <figure>
      <figcaption>
        {messages[side]} {dimensionsText}
      </figcaption>
      {url === null && <p>{messages.binary}</p>}
      {url && (
        <img
          src={url}
          alt={messages[side]}
          onLoad={({ currentTarget: image }) => setDimensionsText(`${image.naturalWidth} × ${image.naturalHeight}`)}
          onError={() => setUrl(null)}
        />
      )}
    </figure>
  );
}
