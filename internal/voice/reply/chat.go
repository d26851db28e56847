package reply

import (
	"bufio"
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
func (s *Service) Chat(ctx context.Context, messages []Message, onText func(string)) *Error {
	response, err := post(ctx, s, chatRequest{s.Model, messages, true})
	if err == nil {
		defer response.Body.Close()
		err = readChat(response.Body, onText)
	}
	if err != nil {
		return s.failure(err)
	}
	return nil
}

func readChat(body io.Reader, onText func(string)) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, transport.MaxMessage)
	finished, total := false, 0
	for lines.Scan() {
		data, ok := strings.CutPrefix(lines.Text(), "data:")
		data = strings.TrimSpace(data)
		if data == "[DONE]" {
			return nil
		} else if !ok || data == "" {
			continue
		}
		var chunk chatChunk
		if err := json.Unmarshal([]byte(data), &chunk); err != nil {
			return fmt.Errorf("not a chat completion: %w", err)
		}
		if chunk.Error != nil {
			return errors.New(chunk.Error.Message)
		}
		for _, choice := range chunk.Choices {
			total += len(choice.Delta.Content)
			if total > maxChatText {
				return errors.New("the answer is over 64 KiB; ask for shorter ones with --instructions")
			}
			finished = finished || choice.Finish != ""
			if choice.Delta.Content != "" {
				onText(choice.Delta.Content)
			}
		}
	}
	if lines.Err() == nil && !finished {
		return errors.New("the answer was cut short or not streamed; check that --chat-server streams chat completions")
	}
	return lines.Err()
}
