# Threads fill a bounded queue. Then one spins until the interpreter's timer lets another run.
queue = SizedQueue.new(3)
producers = ("a".."d").map do |name|
  Thread.new { 20.times { queue << name; sleep(rand / 5000) } }
end
order = Array.new(80) { queue.pop }.join
producers.each(&:join)

done = false
spins = 0
Thread.new { sleep 0.001; done = true }
spins += 1 until done
puts "#{order.size} turns: #{order} and #{spins} spins"
