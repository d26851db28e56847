"""The checks of sdk.py, which run in the SDKs' environment: NAME HOST:PORT, with the key on stdin.

The SDKs take what they are sent on trust, so each message is also held to their own types.
"""

import base64
import json
import sys
import threading
import time
import wave
from collections.abc import Callable, Iterator
from pathlib import Path

import openai
from deepgram import DeepgramClient, DeepgramClientEnvironment
from deepgram.listen.v1.socket_client import V1SocketClient
from deepgram.listen.v1.types import ListenV1Metadata, ListenV1Results
from openai.resources.realtime.realtime import RealtimeConnection
from openai.types.audio import TranscriptionStreamEvent
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.exceptions import InvalidStatus

from interop.words import word_errors

FIXTURE = Path(__file__).parent.parent / "audio-fixtures/a.wav"
SAID = FIXTURE.with_suffix(".txt").read_text()
SENTENCES = len(SAID.splitlines())
RATE = 16000
# The models are small, so one word may be wrong.
ALLOWED_WORD_ERRORS = 1


def expect(holds: object, otherwise: object) -> None:
    if not holds:
        sys.exit(f"unexpected: {otherwise}")


def right(heard: str) -> str:
    errors = word_errors(SAID, heard)
    expect(errors <= ALLOWED_WORD_ERRORS, f"{errors} word errors in {heard!r}")
    return f"{errors} word errors"


def samples(rate: int) -> bytes:
    """Returns the fixture as 16-bit audio, by linear interpolation."""
    with wave.open(str(FIXTURE)) as file:
        pcm = memoryview(file.readframes(file.getnframes())).cast("h")
    places = (divmod(i * RATE, rate) for i in range((len(pcm) - 1) * rate // RATE))
    values = (pcm[i] + (pcm[i + 1] - pcm[i]) * part // rate for i, part in places)
    return b"".join(value.to_bytes(2, "little", signed=True) for value in values)


def spoken(audio: bytes, rate: int) -> Iterator[bytes]:
    """Yields 16-bit audio as a microphone would."""
    step = 2 * rate // 10
    for at in range(0, len(audio), step):
        time.sleep(0.1)
        yield audio[at : at + step]


def openai_client(address: str, key: str) -> openai.OpenAI:
    return openai.OpenAI(
        base_url=f"http://{address}/v1",
        websocket_base_url=f"ws://{address}/v1",
        api_key=key,
        max_retries=0,
        _strict_response_validation=True,
    )


def deepgram_client(address: str, key: str) -> DeepgramClient:
    web, socket = f"http://{address}", f"ws://{address}"
    here = DeepgramClientEnvironment(base=web, production=socket, agent=socket, agent_rest=web)
    return DeepgramClient(api_key=key, environment=here)


def file(address: str, key: str) -> str:
    client = openai_client(address, key)
    create = client.audio.transcriptions.create
    reply = create(
        file=FIXTURE,
        model="whisper-1",
        response_format="verbose_json",
        timestamp_granularities=["word", "segment"],
    )
    words = reply.words or []
    right(" ".join(word.word for word in words))
    times = [0.0, *(at for word in words for at in (word.start, word.end)), reply.duration]
    expect(times == sorted(times), words)
    # The middle of each word must lie in sound, so times that are merely in order do not pass.
    pcm = memoryview(samples(RATE)).cast("h")
    for word in words:
        middle = int((word.start + word.end) / 2 * RATE)
        expect(max(pcm[max(0, middle - RATE // 10) : middle + RATE // 10]) > 1000, word)
    expect(reply.language == "english", reply.language)
    answered = (reply.model_extra or {})["model"]
    expect([model.id for model in client.models.list()] == [answered], answered)

    right(create(file=FIXTURE, model="gpt-4o-transcribe").text)
    right(create(file=FIXTURE, model="whisper-1", response_format="text"))
    srt = create(file=FIXTURE, model="whisper-1", response_format="srt")
    right(" ".join(cue.split("\n", 2)[2] for cue in srt.strip().split("\n\n")))
    vtt = create(file=FIXTURE, model="whisper-1", response_format="vtt")
    right(" ".join(cue.split("\n", 1)[1] for cue in vtt.strip().split("\n\n")[1:]))
    return f"{right(reply.text)}, {len(words)} timed words, five formats, from {answered}"


def file_stream(address: str, key: str) -> str:
    create = openai_client(address, key).audio.transcriptions.create
    strictly: TypeAdapter[TranscriptionStreamEvent] = TypeAdapter(TranscriptionStreamEvent)
    *deltas, done = (
        strictly.validate_python(event.to_dict())
        for event in create(file=FIXTURE, model="gpt-4o-transcribe", stream=True)
    )
    text = "".join(event.delta for event in deltas if event.type == "transcript.text.delta")
    expect(done.type == "transcript.text.done" and done.text == text, done)
    return f"{right(text)}, {len(deltas)} deltas"


def translation(address: str, key: str) -> str:
    """English comes out as itself."""
    create = openai_client(address, key).audio.translations.create
    return right(create(file=FIXTURE, model="whisper-1", response_format="verbose_json").text)


def refusals(address: str, key: str) -> str:
    audio = FIXTURE.read_bytes()
    cases = {
        "invalid_api_key": ("wrong", audio, "en"),
        "invalid_value": (key, audio, "klingon"),
        "undecodable_audio": (key, SAID.encode(), "en"),
        "file_too_large": (key, audio * 100, "en"),
    }
    for code, (given, content, language) in cases.items():
        create = openai_client(address, given).audio.transcriptions.create
        try:
            create(file=("a.wav", content), model="whisper-1", language=language)
            expect(False, f"no {code}")
        except openai.APIStatusError as error:
            expect(error.code == code, error)
    for status, given in {401: "wrong", 400: key}.items():
        try:
            with deepgram_client(address, given).listen.v1.connect(model="nova-3", redact="pci"):
                expect(False, f"no {status}")
        except InvalidStatus as error:  # which the SDK lets through
            expect(error.response.status_code == status, error)
    return f"{len(cases) + 2} refused, each with its code"


def turns(session: RealtimeConnection, count: int) -> str:
    """Reads so many items, whose deltas must join to their transcripts."""
    strictly: TypeAdapter[RealtimeServerEvent] = TypeAdapter(RealtimeServerEvent)
    deltas: dict[str, str] = {}
    committed, transcripts = set(), list[str]()
    while len(transcripts) < count:
        event = session.recv()
        strictly.validate_python(event.to_dict())
        expect(event.type != "error", event)
        if event.type == "input_audio_buffer.committed":
            committed.add(event.item_id)
        elif event.type == "conversation.item.input_audio_transcription.delta":
            deltas[event.item_id] = deltas.get(event.item_id, "") + (event.delta or "")
        elif event.type == "conversation.item.input_audio_transcription.completed":
            expect(event.item_id in committed and event.transcript == deltas[event.item_id], event)
            transcripts.append(event.transcript)
    return f"{right(' '.join(transcripts))}, {count} items"


def realtime(address: str, key: str) -> str:
    connect = openai_client(address, key).realtime.connect
    with connect(extra_query={"intent": "transcription"}) as session:
        session.session.update(
            session={
                "type": "transcription",
                "audio": {
                    "input": {
                        "format": {"type": "audio/pcm", "rate": 24000},
                        "transcription": {"model": "gpt-4o-transcribe", "language": "en"},
                        "turn_detection": {"type": "server_vad", "silence_duration_ms": 400},
                    }
                },
            }
        )
        for chunk in spoken(samples(24000) + bytes(48000), 24000):
            session.input_audio_buffer.append(audio=base64.b64encode(chunk).decode())
        return turns(session, SENTENCES)


def realtime_commit(address: str, key: str) -> str:
    with openai_client(address, key).realtime.connect(model="gpt-realtime") as session:
        session.session.update(
            session={"type": "transcription", "audio": {"input": {"turn_detection": None}}}
        )
        session.input_audio_buffer.append(audio=base64.b64encode(samples(24000)).decode())
        session.input_audio_buffer.commit()
        return turns(session, 1)


def mu_law(sample: int) -> int:
    size = min(abs(sample), 32635) + 132
    exponent = size.bit_length() - 8
    return 255 - ((sample < 0) << 7 | exponent << 4 | size >> (exponent + 3) & 15)


def realtime_beta(address: str, key: str) -> str:
    """Sends the beta's events, with telephone audio."""
    connect = openai_client(address, key).realtime.connect
    header = {"OpenAI-Beta": "realtime=v1"}
    with connect(extra_query={"intent": "transcription"}, extra_headers=header) as session:
        settings = {"input_audio_format": "g711_ulaw", "turn_detection": None}
        session.send_raw(json.dumps({"type": "transcription_session.update", "session": settings}))
        created, updated = (json.loads(session.recv_bytes()) for _ in range(2))
        expect(created["type"] == "transcription_session.created", created)
        expect(settings.items() <= updated["session"].items(), updated)
        audio = bytes(map(mu_law, memoryview(samples(8000)).cast("h")))
        session.input_audio_buffer.append(audio=base64.b64encode(audio).decode())
        session.input_audio_buffer.commit()
        return turns(session, 1)


def hear(stream: V1SocketClient, chunks: Iterator[bytes]) -> tuple[str, list[str]]:
    """Returns the finals' text, and the kind of each message."""

    def speak() -> None:
        stream.send_keep_alive()
        for chunk in chunks:
            stream.send_media(chunk)
        stream.send_finalize()
        stream.send_close_stream()

    threading.Thread(target=speak, daemon=True).start()
    finals, kinds = [], []
    for message in stream:
        assert not isinstance(message, bytes)
        type(message).model_validate(message.model_dump(exclude_unset=True))
        kinds.append(str(message.type))
        if isinstance(message, ListenV1Results):
            flags = ("is_final", "speech_final", "from_finalize")
            kinds += [flag for flag in flags if getattr(message, flag)] or ["interim"]
            if message.is_final:
                finals.append(message.channel.alternatives[0].transcript)
    expect(isinstance(message, ListenV1Metadata), f"{message} came last")
    return " ".join(finals), kinds


def listen(address: str, key: str) -> str:
    with deepgram_client(address, key).listen.v1.connect(
        model="nova-3",
        encoding="linear16",
        sample_rate=48000,
        interim_results=True,
        smart_format=True,
        endpointing=400,
        vad_events=True,
        utterance_end_ms=1000,
    ) as stream:
        text, kinds = hear(stream, spoken(samples(48000) + bytes(4 * 48000), 48000))
    for kind in ("SpeechStarted", "speech_final"):
        expect(kinds.count(kind) == SENTENCES, kinds)
    expect({"interim", "UtteranceEnd", "from_finalize"} <= set(kinds), kinds)
    return f"{right(text)}, {kinds.count('interim')} interim results"


def listen_container(address: str, key: str) -> str:
    with deepgram_client(address, key).listen.v1.connect(model="nova-3") as stream:
        text, kinds = hear(stream, iter([FIXTURE.read_bytes()]))
    expect("interim" not in kinds, kinds)
    return right(text)


if __name__ == "__main__":
    check: Callable[[str, str], str] = globals()[sys.argv[1]]
    print(check(sys.argv[2], sys.stdin.read()))
