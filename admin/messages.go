package admin

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/message"
	"github.com/fleetcron/fleetcron/scheduler"
)

// maxMessageCount bounds the distinct texts that are parsed for one response.
const maxMessageCount = 1000

// listOwnMessages returns the fields of a struct that fleetcron wrote. It omits users' text, such as a
// function's error or the reason for a pause, even if that equals one of fleetcron's messages.
func listOwnMessages(value any) []string {
	switch v := value.(type) {
	case errorResponse:
		return []string{v.Error}
	case client.Task:
		return []string{v.Error}
	case client.Summary:
		return []string{v.Error}
	case client.Replica:
		return v.ConfigErrors
	case scheduler.Problem:
		return []string{v.Message}
	case client.FiringAlert:
		return []string{v.Cause}
	case client.NotifierStatus:
		return []string{v.Error}
	case client.TestDelivery:
		return []string{v.Error}
	case FleetStatus:
		return []string{v.ReadError}
	case ServerStatus:
		return []string{v.Error}
	case FleetMatches:
		return []string{v.Error}
	case client.Result:
		if !v.Marked {
			return []string{v.Reason}
		}
	case client.AuditEntry:
		if v.Action == audit.ConfigChange {
			return []string{v.Reason}
		}
	}
	return nil
}

// collectMessages adds to texts the messages in value and in everything that its JSON contains.
func collectMessages(value reflect.Value, texts map[string]bool) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		collectMessages(value.Elem(), texts)
	case reflect.Slice, reflect.Map:
		if kind := value.Type().Elem().Kind(); kind == reflect.Uint8 || kind == reflect.String { // raw JSON, or plain text
			return
		}
		for _, item := range value.Seq2() {
			collectMessages(item, texts)
		}
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[time.Time]() { // most structs of a response are times, whose fields are slow to inspect
			return
		}
		if value.CanInterface() {
			for _, text := range listOwnMessages(value.Interface()) {
				if text != "" && len(texts) < maxMessageCount {
					texts[text] = true
				}
			}
		}
		for i := range value.NumField() {
			if field := value.Field(i); field.CanInterface() || value.Type().Field(i).Anonymous {
				collectMessages(field, texts)
			}
		}
	default:
	}
}

type translatedMessage struct {
	message.Message
	Translations map[string]string `json:"translations"`
}

// encodeWithMessages returns body as a JSON object, with the property "messages" if it contains any.
func encodeWithMessages(body any) ([]byte, error) {
	texts, messages := map[string]bool{}, map[string]translatedMessage{}
	collectMessages(reflect.ValueOf(body), texts)
	for text := range texts {
		if m := message.Parse(text); m.Code != "" {
			messages[text] = translatedMessage{m, map[string]string{"zh-CN": m.Chinese()}}
		}
	}
	encoded, err := json.Marshal(body)
	if err != nil || len(messages) == 0 {
		return encoded, err
	}
	encodedMessages, err := json.Marshal(messages)
	return slices.Concat(encoded[:len(encoded)-1], []byte(`,"messages":`), encodedMessages, []byte("}")), err
}
