package service

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"captions/transport"
)

// ChatPath is where chat completions are served.
const ChatPath = "/v1/chat/completions"

// maxChatText is more than ten minutes of speech.
const maxChatText = 64 << 10

// A Message is one side's part in a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type chatRequest struct {
	Model    string    `json:"model,omitempty"`
	Messages []Message `json:"messages"`
	Stream   bool      `json:"stream"`
}

type chatChunk struct {
	Choices []struct {
		Delta  struct{ Content string }
		Finish string `json:"finish_reason"`
	}
	Error *struct{ Message string }
}

// Chat streams the answer to messages into onText. A chunk with only a role is no text.
// finish is the server's reason for stopping, such as "stop" or "length", if it gave one.
func (s *Service) Chat(ctx context.Context, messages []Message, onText func(string)) (finish string, _ *Error) {
	response, err := Post(ctx, s, chatRequest{s.Model, messages, true})
	if err == nil {
		defer response.Body.Close()
		finish, err = readChat(response.Body, onText)
	}
	if err != nil {
		return "", s.Failure(err)
	}
	return finish, nil
}

func readChat(body io.Reader, onText func(string)) (finish string, _ error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, transport.MaxMessage)
	total := 0
	for lines.Scan() {
		data, ok := strings.CutPrefix(lines.Text(), "data:")
		data = strings.TrimSpace(data)
		if data == "[DONE]" {
			return finish, nil
		} else if !ok || data == "" {
			continue
		}
		var chunk chatChunk
		if err := json.Unmarshal([]byte(data), &chunk); err != nil {
			return "", fmt.Errorf("not a chat completion: %w", err)
		}
		if chunk.Error != nil {
			return "", errors.New(chunk.Error.Message)
		}
		for _, choice := range chunk.Choices {
			total += len(choice.Delta.Content)
			if total > maxChatText {
				return "", errors.New("the answer is over 64 KiB; ask for shorter ones")
			}
			finish = cmp.Or(choice.Finish, finish)
			if choice.Delta.Content != "" {
				onText(choice.Delta.Content)
			}
		}
	}
	if lines.Err() == nil && finish == "" {
		return "", errors.New("the answer was cut short or not streamed; " +
			"check that the server streams chat completions")
	}
	return finish, lines.Err()
}
