package main

import (
	"bytes"
	"net"
	"time"
)

// startLatencyProxy returns a proxy to addr that adds roundTripTime of latency and does not limit bandwidth.
func startLatencyProxy(addr string, roundTripTime time.Duration) net.Listener {
	proxy := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			client, err := proxy.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", addr)
			if err != nil { // a panic here would leave redis-server running
				_ = client.Close()
				continue
			}
			go copyWithDelay(client, server, roundTripTime/2)
			go copyWithDelay(server, client, roundTripTime/2)
		}
	}()
	return proxy
}

func copyWithDelay(source, destination net.Conn, delay time.Duration) {
	type packet struct {
		sendAt time.Time
		data   []byte
	}
	queue := make(chan packet, 1024)
	defer close(queue)
	go func() {
		defer destination.Close()
		for p := range queue {
			time.Sleep(time.Until(p.sendAt))
			_, _ = destination.Write(p.data)
		}
	}()
	for buffer := make([]byte, 256<<10); ; {
		byteCount, err := source.Read(buffer)
		if err != nil {
			return
		}
		queue <- packet{time.Now().Add(delay), bytes.Clone(buffer[:byteCount])}
	}
}
